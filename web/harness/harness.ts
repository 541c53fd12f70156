import { caseFiles } from "../embedded/catalogue.js";
import packedHarness from "../embedded/harness.js";
import { messageOf, WgkError } from "../src/error.ts";
import { type Package, Planner } from "../src/planner.ts";
import { Wasm } from "../src/wasm.ts";
import { Suite } from "./suite.ts";

/** The planner, with the C++ that reads cases, makes their data and judges their outputs. */
export class Harness {
  readonly planner: Planner;

  constructor(planner: Planner) {
    this.planner = planner;
  }

  /**
   * The cases of a built-in operator, or of a package that `planner` has opened.
   * Undefined if it has no such file.
   */
  async openSuite(source: string | Package, kind: "test" | "bench"): Promise<Suite | undefined> {
    const opened = typeof source === "string" ? await this.#builtinWithCases(source) : source;
    return Suite.open(this.planner.wasm, opened, kind);
  }

  async #builtinWithCases(name: string): Promise<Package> {
    const builtin = await this.planner.builtin(name);
    const load = caseFiles.get(builtin.id);
    const files = await load?.().catch((cause: unknown) => {
      const message = `cannot load the cases of ${builtin.id}: ${messageOf(cause)}`;
      throw new WgkError("network", message, { cause });
    });
    if (files) this.planner.addBuiltinFiles(files.default);
    return builtin;
  }
}

export async function loadHarness(): Promise<Harness> {
  return new Harness(new Planner(await Wasm.load(packedHarness)));
}
