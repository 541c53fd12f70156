import type { Plan } from "../src/plan.ts";
import type { Region, Wasm } from "../src/wasm.ts";
import type { Outcome, TestResult } from "./results.ts";

/**
 * A case with its data, which stay in the module's memory.
 * A `run` is a position in `planRuns()`. Without one, a method is about what a call would run.
 */
export class Sample {
  /** How commands name it. */
  readonly handle: number;
  /** Set if it was skipped or has failed already. Then it has no plan and no data. */
  readonly settled: Outcome | null;
  readonly #wasm: Wasm;

  /** Use `Suite.sample`. */
  constructor(wasm: Wasm, handle: number, settled: Outcome | null) {
    this.#wasm = wasm;
    this.handle = handle;
    this.settled = settled;
  }

  /** Plans every run that tests the case. Gives for each the error that stopped it, or null. */
  planRuns(): (string | null)[] {
    return this.#call("planRuns") as (string | null)[];
  }

  plan(run?: number): Plan {
    return this.#call("samplePlan", { run }) as Plan;
  }

  /** The plan with its scratch as outputs, and without the zeroing that would undo poison. */
  exposedPlan(run?: number): Plan {
    return this.#call("exposedPlan", { run }) as Plan;
  }

  /** An input slot's bytes as the GPU holds them, valid until the module's next command. */
  input(slot: number): Uint8Array<ArrayBuffer> {
    return this.#wasm.bytes(this.#call("inputBytes", { slot }) as Region);
  }

  /** `written` has, by slot, what a run left in each buffer but the inputs', guards included. */
  judge(written: ReadonlyMap<number, ArrayBuffer>, run?: number): Outcome {
    const regions = this.#call("roomForOutputs", { run }) as Region[];
    for (const [slot, region] of regions.entries()) {
      const bytes = written.get(slot);
      if (bytes) this.#wasm.bytes(region).set(new Uint8Array(bytes));
    }
    return this.#call("judgeRun", { run }) as Outcome;
  }

  /** `outcomes` has one for each of `planRuns()`. */
  testResult(outcomes: readonly Outcome[]): TestResult {
    return this.#call("testResult", { outcomes }) as TestResult;
  }

  close(): void {
    this.#call("closeSample");
  }

  #call(command: string, parameters: object = {}): unknown {
    return this.#wasm.call(command, { sample: this.handle, ...parameters });
  }
}
