// Tests kernel packages on a GPUDevice, as `wgk test` does. It uses no DOM, so a worker can run it.
export { Harness, loadHarness } from "./harness.ts";
export type { Coverage, Outcome, Status, TestResult, TestRun } from "./results.ts";
export { Sample } from "./sample.ts";
export { type CaseInfo, Suite } from "./suite.ts";
export { runTests, testCase, type TestOptions, type TestReport } from "./tester.ts";
export { Workspace } from "./workspace.ts";
