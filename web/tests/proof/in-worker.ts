import type { TestReport, TestResult } from "../../harness/index.ts";
import { withPage } from "./in-chromium.ts";

/** `runOperators`, in a worker of a page in Chromium. */
export function runOperatorsInChromium(
  cases: "quick" | "all",
  onResult: (result: TestResult) => void = () => undefined,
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
