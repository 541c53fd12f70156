// Serves one run of tests or benchmarks, on a device that goes when it does.
import { operators } from "../../../embedded/catalogue.js";
import { testCase, type TestResult } from "../../../harness/index.ts";
import { openDevice } from "../../../src/device.ts";
import { Executor } from "../../../src/executor.ts";
import { Bencher } from "../bench/bencher.ts";
import type { BenchCase } from "../results/result_file.ts";
import { describeGpu } from "./gpu.ts";
import { casesOf, loadingHarness, suiteOf } from "./suites.ts";
import type { CaseKind, CaseRef, Selection } from "./types.ts";

let openingExecutor: Promise<Executor> | undefined;
let bencher: Bencher | undefined;

function openExecutor(): Promise<Executor> {
  return (openingExecutor ??= openDevice().then((device) => new Executor(device)));
}

/** The library's advice for a lost device is for programmers. */
async function onDevice<Result>(work: (executor: Executor) => Promise<Result>): Promise<Result> {
  const executor = await openExecutor();
  try {
    return await work(executor);
  } catch (cause) {
    if (!executor.isLost) throw cause;
    const { message, reason } = await executor.device.lost;
    const advice = "The results so far are kept. Run again for a new device.";
    throw new Error(`The GPU device was lost: ${message.trim() || reason}\n${advice}`, { cause });
  }
}

export const runner = {
  open: async () => describeGpu((await openExecutor()).profile),

  async select(kind: CaseKind, { op, preset, name }: Selection): Promise<CaseRef[]> {
    const ops = op ? [op] : operators.map((operator) => operator.op);
    const all = (await Promise.all(ops.map((each) => casesOf(each, kind)))).flat();
    const cases = all.filter(
      (item) =>
        (!preset || item.preset === preset) && item.name.toLowerCase().includes(name.toLowerCase()),
    );
    if (cases.length > 0) return cases;
    const filters = `${preset && ` of the preset ${preset}`}${name && ` with "${name}" in its name`}`;
    throw new Error(`${op ? `${op} has` : "There is"} no ${kind} case${filters}.`);
  },

  test: (item: CaseRef): Promise<TestResult> =>
    onDevice(async (executor) =>
      testCase(await loadingHarness, executor, await suiteOf(item), item.index),
    ),

  bench: (item: CaseRef): Promise<BenchCase> =>
    onDevice(async (executor) => {
      bencher ??= await Bencher.create(await loadingHarness, executor);
      return bencher.bench(await suiteOf(item), item.index);
    }),
};

export type Runner = typeof runner;
