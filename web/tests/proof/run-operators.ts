// Runs the built-in operators' test cases wherever it is imported: in a worker, or in Node.
import { operators } from "../../embedded/catalogue.js";
import { loadHarness, runTests, type Suite, type TestResult } from "../../harness/index.ts";
import type { Executor } from "../../src/executor.ts";
import type { DeviceProfile } from "../../src/plan.ts";

/** The smallest case that the device can run and that has something to compute. */
function smallestCase(suite: Suite, device: DeviceProfile): number {
  const costs = suite.cases.map(({ inputs, outputs }, index) => {
    const counts = [...Object.values(inputs), ...Object.values(outputs)].map(({ shape }) => {
      return shape.reduce((count, size) => count * size, 1);
    });
    const isIdle = counts.includes(0) || suite.skipReason(index, device) !== undefined;
    return isIdle ? Infinity : counts.reduce((sum, count) => sum + count);
  });
  return costs.indexOf(Math.min(...costs));
}

/** The smallest, and those that expect a NaN: that is where drivers differ most. */
function quickCases(suite: Suite, device: DeviceProfile): number[] {
  const smallest = smallestCase(suite, device);
  return suite.cases.flatMap(({ allowsNaN }, index) =>
    allowsNaN || index === smallest ? index : [],
  );
}

export async function runOperators(
  executor: Executor,
  cases: "quick" | "all",
  onResult: (result: TestResult) => void,
) {
  const select = (suite: Suite) => quickCases(suite, executor.profile);
  const ids = operators.map(({ op }) => op);
  const options = { select: cases === "all" ? undefined : select, onResult };
  return runTests(await loadHarness(), executor, ids, options);
}
