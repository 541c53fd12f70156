import type { DeviceProfile, InputSpec, Request } from "../src/plan.ts";
import type { Package } from "../src/planner.ts";
import type { Wasm } from "../src/wasm.ts";
import type { Coverage, Outcome, TestResult } from "./results.ts";
import { Sample } from "./sample.ts";

export interface CaseInfo {
  name: string;
  preset: string;
  allowsNaN: boolean;
  inputs: Readonly<Record<string, InputSpec>>;
  outputs: Readonly<Record<string, InputSpec>>;
}

interface Opened {
  handle: number;
  cases: readonly CaseInfo[];
}

/** A test.json or bench.json, and the package that its cases run on. */
export class Suite {
  readonly package: Package;
  /** How commands name it. */
  readonly handle: number;
  readonly cases: readonly CaseInfo[];
  readonly #wasm: Wasm;

  /** Use `Harness.openSuite`. */
  static open(wasm: Wasm, source: Package, kind: "test" | "bench"): Suite | undefined {
    const opened = wasm.call("openSuite", { package: source.handle, kind }) as Opened | undefined;
    return opened && new Suite(wasm, source, opened);
  }

  private constructor(wasm: Wasm, source: Package, { handle, cases }: Opened) {
    this.#wasm = wasm;
    this.package = source;
    this.handle = handle;
    this.cases = cases;
  }

  request(index: number): Request {
    return this.#call("caseRequest", { index }) as Request;
  }

  /** Why the case is not for that device, if it is not. */
  skipReason(index: number, device: DeviceProfile): string | undefined {
    return this.#call("skipReason", { index, device }) as string | undefined;
  }

  /** Plans the case, and makes its inputs and expected outputs. Close it to free them. */
  sample(index: number, device: DeviceProfile): Sample {
    const { handle, settled } = this.#call("openSample", { index, device }) as {
      handle: number;
      settled: Outcome | null;
    };
    return new Sample(this.#wasm, handle, settled);
  }

  /** `results` are those of all its cases. */
  coverage(results: readonly TestResult[], device: DeviceProfile): Coverage {
    const reached = results.flatMap(({ runs }) => runs.flatMap(({ variant }) => variant ?? []));
    return this.#call("coverage", { reached, device }) as Coverage;
  }

  close(): void {
    this.#call("closeSuite");
  }

  #call(command: string, parameters: object = {}): unknown {
    return this.#wasm.call(command, { suite: this.handle, ...parameters });
  }
}
