import { fail } from "../src/error.ts";
import type { Executor } from "../src/executor.ts";
import type { Package } from "../src/planner.ts";
import type { Harness } from "./harness.ts";
import { attempt, type Coverage, type Outcome, type TestResult } from "./results.ts";
import type { Suite } from "./suite.ts";
import { Workspace } from "./workspace.ts";

/** Runs a case on every eligible variant, and again wherever going without subgroups matters. */
export async function testCase(
  harness: Harness,
  executor: Executor,
  suite: Suite,
  index: number,
): Promise<TestResult> {
  const sample = suite.sample(index, executor.profile);
  let workspace: Workspace | undefined;
  try {
    const outcomes: Outcome[] = [];
    for (const [run, error] of sample.planRuns().entries()) {
      const make = async () => {
        if (error !== null) fail(error);
        workspace ??= await Workspace.create(harness, executor, sample.plan(), sample);
        return workspace.runChecked(sample, run);
      };
      outcomes.push(await attempt(make));
    }
    return sample.testResult(outcomes);
  } finally {
    workspace?.destroy();
    sample.close();
  }
}

export interface TestOptions {
  /** The positions of the cases to run; all by default. */
  select?: (suite: Suite) => readonly number[];
  /** Hears of each case as it ends. */
  onResult?: (result: TestResult) => void;
  /** Stops before the next case, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** As in `wgk test --json`. Only a package whose cases were all selected has coverage. */
export interface TestReport {
  cases: TestResult[];
  coverage: Coverage[];
}

/** Tests built-in operators, by name, and opened packages. Rejects if the device is lost. */
export async function runTests(
  harness: Harness,
  executor: Executor,
  packages: Iterable<string | Package>,
  { select = ({ cases }) => [...cases.keys()], onResult, signal }: TestOptions = {},
): Promise<TestReport> {
  const report: TestReport = { cases: [], coverage: [] };
  for (const source of packages) {
    const suite = await harness.openSuite(source, "test");
    if (!suite) fail(`${typeof source === "string" ? source : source.id}: there is no test.json`);
    try {
      const results: TestResult[] = [];
      for (const index of select(suite)) {
        signal?.throwIfAborted();
        const result = await testCase(harness, executor, suite, index);
        results.push(result);
        onResult?.(result);
      }
      report.cases.push(...results);
      if (results.length === suite.cases.length) {
        report.coverage.push(suite.coverage(results, executor.profile));
      }
    } finally {
      suite.close();
    }
  }
  return report;
}
