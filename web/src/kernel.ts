import { elementCount, toNumbers } from "./elements.ts";
import { atPlace, describe, fail } from "./error.ts";
import { checkedObject, checkOptions, type Input, operandOf } from "./inputs.ts";
import { toJson } from "./json.ts";
import type { Request, RequestOptions } from "./plan.ts";
import type { Package, Planner } from "./planner.ts";
import { type Holds, type Operands, Prepared } from "./prepared.ts";
import type { Session } from "./session.ts";
import { DeviceTensor, type GpuTensor, type HostTensor, Resident } from "./tensor.ts";

/** By port name. One that is undefined is left out. */
export type Inputs = Readonly<Record<string, Input | undefined>>;

export interface CallOptions extends RequestOptions {
  /** With "gpu", results stay on the device until they are destroyed. The default is "cpu". */
  output?: "cpu" | "gpu";
}

/** A kernel package, ready to run on one device. Results are keyed by output port. */
export interface Kernel {
  (inputs: Inputs, options: CallOptions & { output: "gpu" }): Promise<Record<string, GpuTensor>>;
  (inputs: Inputs, options?: CallOptions & { output?: "cpu" }): Promise<Record<string, HostTensor>>;
  (inputs: Inputs, options?: CallOptions): Promise<Record<string, HostTensor | GpuTensor>>;
  /** The operator's id, such as "ai.onnx.LogSoftmax". */
  readonly id: string;
}

const optionNames = ["attrs", "outputs", "output", "args", "tunables", "variant"];

/** Past this many distinct calls, a kernel forgets them all. Their pipelines stay compiled. */
const maxPreparedCalls = 1024;

/** An input that gives a shape is short. A longer one is a mistake, for the planner to report. */
const maxValuesForPlanner = 1024;

/** What a Kernel is: a package on one device, and the calls that it has planned so far. */
class Operator {
  readonly #session: Session;
  readonly #planner: Planner;
  readonly #package: Package;
  /** By the request's JSON. */
  readonly #prepared = new Map<string, Prepared | Promise<Prepared>>();

  constructor(session: Session, planner: Planner, source: Package) {
    this.#session = session;
    this.#planner = planner;
    this.#package = source;
  }

  /** It awaits nothing that it need not, so a repeated call is recorded before it returns. */
  async call(
    inputs: unknown,
    options: unknown = {},
  ): Promise<Record<string, HostTensor | GpuTensor>> {
    const holds: Holds = [];
    try {
      checkOptions(options, optionNames);
      const { output = "cpu", ...rest } = options as Record<string, unknown>;
      if (output !== "cpu" && output !== "gpu") {
        fail(`output is ${describe(output)}, expected "cpu" or "gpu"`);
      }
      const requestOptions = toJson(rest).slice(1, -1);
      const operands = this.#operandsOf(inputs, holds);

      let specs = "";
      for (const [name, operand] of operands) {
        specs += `${specs && ","}${JSON.stringify(name)}:{"dtype":"${operand.dtype}"`;
        if (this.#readsValues(name, operand)) {
          const values =
            operand instanceof Resident ? await operand.numbers() : toNumbers(operand.data);
          specs += `,"values":${toJson(values)}`;
        }
        specs += `,"shape":[${operand.shape.join()}]}`;
      }
      const request = `{"inputs":{${specs}}${requestOptions && ","}${requestOptions}}`;

      let prepared = this.#prepared.get(request) ?? this.#prepare(request);
      if (prepared instanceof Promise) prepared = await prepared;
      let outputs = prepared.run(operands, holds);
      if (outputs instanceof Promise) outputs = await outputs;
      if (output === "gpu") return tensorsOf(outputs, inputs as Inputs);
      const reads = [...outputs].map(async ([name, each]) => [name, await each.read()] as const);
      releaseAll(holds); // The copies are recorded, so the next call may have these buffers.
      return Object.fromEntries(await Promise.all(reads));
    } catch (error) {
      throw atPlace(this.#package.id, error);
    } finally {
      releaseAll(holds);
    }
  }

  #operandsOf(inputs: unknown, holds: Holds): Operands {
    const operands: Operands = new Map();
    for (const [name, input] of Object.entries(checkedObject(inputs, "inputs"))) {
      if (input === undefined) continue;
      try {
        const operand = operandOf(this.#session, input);
        if (operand instanceof Resident) holds.push(operand);
        operands.set(name, operand);
      } catch (error) {
        throw atPlace(name, error);
      }
    }
    return operands;
  }

  #readsValues(name: string, { shape }: HostTensor | Resident): boolean {
    return this.#package.readInputs.includes(name) && elementCount(shape) <= maxValuesForPlanner;
  }

  #prepare(request: string): Promise<Prepared> {
    const { executor } = this.#session;
    executor.requireDevice();
    const plan = this.#planner.plan(
      this.#package,
      JSON.parse(request) as Request,
      executor.profile,
    );
    const pending = executor.compile(plan).then((program) => new Prepared(this.#session, program));
    if (this.#prepared.size >= maxPreparedCalls) this.#prepared.clear();
    this.#prepared.set(request, pending);
    pending.then(
      (prepared) => this.#prepared.set(request, prepared),
      () => this.#prepared.delete(request),
    );
    return pending;
  }
}

function releaseAll(holds: Holds): void {
  for (const hold of holds) hold.release();
  holds.length = 0;
}

/** A tensor that was changed in place is its own result. */
function tensorsOf(outputs: Map<string, Resident>, inputs: Inputs): Record<string, GpuTensor> {
  return Object.fromEntries(
    Array.from(outputs, ([name, output]) => {
      const input = inputs[name];
      const isSame = input instanceof DeviceTensor && DeviceTensor.holds(input, output);
      return [name, isSame ? input : new DeviceTensor(output.hold())];
    }),
  );
}

export function makeKernel(session: Session, planner: Planner, source: Package): Kernel {
  const operator = new Operator(session, planner, source);
  const call = (inputs: unknown, options?: unknown) => operator.call(inputs, options);
  return Object.freeze(Object.assign(call, { id: source.id })) as Kernel;
}
