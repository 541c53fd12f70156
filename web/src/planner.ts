import { builtins, type Files } from "../embedded/builtins.js";
import packedPlanner from "../embedded/planner.js";
import { fail, messageOf, WgkError } from "./error.ts";
import type { DeviceProfile, Plan, Request } from "./plan.ts";
import type { HubId } from "./repository.ts";
import { Wasm } from "./wasm.ts";

/** A package that a Planner has parsed. */
export interface Package {
  /** How commands name it. */
  readonly handle: string | number;
  readonly id: string;
  readonly warnings: readonly string[];
  /** The inputs whose elements the planner needs. */
  readonly readInputs: readonly string[];
}

/** Where a bare name is looked for, in order. */
const prefixes = ["", "ai.onnx.", "com.microsoft."];

/** The C++ planner. It needs no GPU. */
export class Planner {
  static #shared: Promise<Planner> | undefined;

  readonly wasm: Wasm;
  readonly #builtins = new Map<string, Package>();
  readonly #opened = new FinalizationRegistry<number>((handle) => {
    this.wasm.call("close", { package: handle });
  });

  static shared(): Promise<Planner> {
    return (Planner.#shared ??= Wasm.load(packedPlanner).then((wasm) => new Planner(wasm)));
  }

  /** Any module that has the planner's commands will do. */
  constructor(wasm: Wasm) {
    this.wasm = wasm;
  }

  /** Loads a built-in package, by id or by bare name. */
  async builtin(name: string): Promise<Package> {
    const id = prefixes.map((prefix) => prefix + name).find((each) => builtins.has(each));
    const load = id && builtins.get(id);
    if (!load) {
      const known = [...builtins.keys()].flatMap((each) => [each.replace(/.*\./, ""), each]);
      const suggestion = this.wasm.call("suggest", { typed: name, known }) as string;
      fail(`there is no such built-in operator${suggestion}`);
    }
    let loaded = this.#builtins.get(id);
    if (!loaded) {
      const files = await load().catch((cause: unknown) => {
        throw new WgkError("network", `cannot load ${id}: ${messageOf(cause)}`, { cause });
      });
      this.addBuiltinFiles(files.default);
      this.#builtins.set(id, (loaded = this.#describe(id)));
    }
    return loaded;
  }

  addBuiltinFiles(files: Files): void {
    this.wasm.call("addBuiltinFiles", files);
  }

  /** Parses a package from its files. Messages call each "`label`/name". */
  async open(label: string, files: Files): Promise<Package> {
    const { number, id } = this.wasm.call("open", { label, files }) as {
      number: number;
      id: string;
    };
    // It gives the output shapes that a published manifest leaves unsaid.
    if (builtins.has(id)) await this.builtin(id);
    const opened = this.#describe(number);
    this.#opened.register(opened, number);
    return opened;
  }

  plan({ handle }: Package, request: Request, device: DeviceProfile): Plan {
    return this.wasm.call("plan", { package: handle, request, device }) as Plan;
  }

  simulatedDevices(): DeviceProfile[] {
    return this.wasm.call("simulatedDevices") as DeviceProfile[];
  }

  /** Reads `owner/name[@revision]`; undefined if `text` has another form. */
  hubId(text: string, revision: string): HubId | undefined {
    return this.wasm.call("hubId", { text, revision }) as HubId | undefined;
  }

  #describe(handle: string | number): Package {
    const facts = this.wasm.call("describe", { package: handle }) as Omit<Package, "handle">;
    return { handle, ...facts };
  }
}
