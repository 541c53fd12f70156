// A case of every operator passes in Chromium. In a full run all do, and on Dawn as well.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";

import { operators } from "../../embedded/catalogue.js";
import type { TestReport, TestResult } from "../../harness/index.ts";
import { profileOf } from "../../src/device.ts";
import { Executor } from "../../src/executor.ts";
import { withPage } from "./in-chromium.ts";
import { withDawn } from "./on-dawn.ts";
import { runOperators } from "./run-operators.ts";
import { isFullRun } from "./settings.ts";

/** `runOperators`, in a worker of a page in Chromium. */
function runOperatorsInChromium(
  cases: "quick" | "all",
  onResult: (result: TestResult) => void,
): Promise<TestReport> {
  return withPage(async (page) => {
    await page.exposeFunction("onResult", onResult);
    return page.evaluate((cases) => {
      return new Promise<TestReport>((resolve, reject) => {
        const worker = new Worker("/tests/proof/worker.ts", { type: "module" });
        worker.onerror = ({ message }) => reject(new Error(`the worker failed: ${message}`));
        worker.onmessage = ({ data: { result, report, error } }) => {
          if (result) globalThis.onResult(result);
          else if (report) resolve(report);
          else reject(new Error(error));
        };
        worker.postMessage(cases);
      });
    }, cases);
  });
}

function describe({ status, op, name, detail }: TestResult): string {
  return `${status}  ${op}  ${name}  ${detail ?? ""}`;
}

/** A full run is long, so its failures are told as they come. */
function tellFailure(result: TestResult): void {
  if (result.status === "failed") console.error(describe(result));
}

/** `lacking` matches the reasons for which a case may be skipped. */
function requirePasses(t: TestContext, { cases, coverage }: TestReport, lacking: RegExp): void {
  const passed = cases.filter(({ status }) => status === "passed");
  const skipped = cases.filter(
    ({ status, detail }) => status === "skipped" && lacking.test(detail),
  );
  const runs = cases.flatMap(({ runs }) => runs);
  t.diagnostic(`${passed.length} passed in ${runs.length} runs, ${skipped.length} skipped`);

  const others = cases.filter((result) => !passed.includes(result) && !skipped.includes(result));
  assert.deepEqual(others.map(describe), []);
  assert.deepEqual(new Set(passed.map(({ op }) => op)), new Set(operators.map(({ op }) => op)));
  assert.deepEqual(
    coverage.filter(({ unreached }) => unreached.length > 0),
    [],
  );
}

test(`${isFullRun ? "every case" : "a case"} of each operator passes in Chromium`, async (t) => {
  const report = await runOperatorsInChromium(isFullRun ? "all" : "quick", tellFailure);
  requirePasses(t, report, /shader-f16|subgroup-matrix/);
});

const skip = !isFullRun && "only in ./dev test-web-full";
test("every case passes on Dawn, with float16 and subgroup matrices", { skip }, async (t) => {
  const report = await withDawn("experimental", (device, gpu) => {
    return runOperators(new Executor(device, profileOf(device, gpu)), "all", tellFailure);
  });
  requirePasses(t, report, /^$/);
});
