import type { Allocation } from "./buffers.ts";
import { toStored } from "./elements.ts";
import { atPlace, fail } from "./error.ts";
import { checkLength } from "./inputs.ts";
import { at, type Shape, type Slot } from "./plan.ts";
import type { BoundCall, Program } from "./program.ts";
import type { Session } from "./session.ts";
import { type HostTensor, Resident } from "./tensor.ts";

/** A call's inputs, by port. */
export type Operands = Map<string, HostTensor | Resident>;

/** What a call holds until it ends. */
export type Holds = { release(): void }[];

/** Past this many sets of buffers, a program forgets all its bind groups. */
const maxBoundCalls = 256;

/** A request that is planned and compiled, and can run on any tensors of its dtypes and shapes. */
export class Prepared {
  readonly #session: Session;
  readonly #program: Program;
  readonly #bound = new Map<string, BoundCall>();
  #hasRun = false;

  constructor(session: Session, program: Program) {
    this.#session = session;
    this.#program = program;
  }

  /**
   * Records the call, and gives its outputs by port. They are in `holds`, with all else that it
   * takes. If nothing has to be waited for, it returns no promise, so calls keep their order.
   */
  run(operands: Operands, holds: Holds): Map<string, Resident> | Promise<Map<string, Resident>> {
    const { slots } = this.#program.plan;
    const misfit = slots.find((slot) => {
      const operand = operandFor(slot, operands);
      return operand instanceof Resident && !operand.suits(slot.storage);
    });
    if (misfit) return convert(misfit, operands, holds).then(() => this.run(operands, holds));

    const { pool, zeroedPool, commands } = this.#session;
    pool.noteCall(this.#sizeOf(false));
    zeroedPool.noteCall(this.#sizeOf(true));
    const uploads: [Allocation, ArrayBufferView][] = [];
    const outputs = new Map<string, Resident>();
    const allocations = slots.map((slot) => {
      const operand = operandFor(slot, operands);
      try {
        const tensor = operand instanceof Resident ? operand : this.#allocate(slot, holds);
        if (operand && !(operand instanceof Resident)) {
          checkLength(operand); // Again: its buffer may have been transferred since the call began.
          uploads.push([tensor.allocation, toStored(operand.data, operand.dtype, slot.storage)]);
        }
        if (slot.role === "in_place") tensor.forgetCopies();
        if (slot.role === "in_place" || slot.role === "output") outputs.set(slot.name, tensor);
        return tensor.allocation;
      } catch (error) {
        throw atPlace(slot.name, error);
      }
    });

    const key = allocations.map(({ id }) => id).join();
    const outcome = this.#session.enqueue(allocations, !this.#hasRun, () => {
      const call = this.#bound.get(key) ?? this.#bind(key, allocations);
      for (const [allocation, bytes] of uploads) this.#session.write(allocation, bytes);
      commands.run(call);
    });
    if (!outcome && !slots.some(({ narrowing }) => narrowing?.awaited)) return outputs;
    return this.#finish(outcome, allocations, outputs, holds);
  }

  #sizeOf(staysZero: boolean): number {
    const { slots } = this.#program.plan;
    return slots.reduce((sum, slot) => sum + (slot.staysZero === staysZero ? slot.size : 0), 0);
  }

  #allocate(slot: Slot, holds: Holds): Resident {
    const pool = slot.staysZero ? this.#session.zeroedPool : this.#session.pool;
    const tensor = new Resident(this.#session, pool.take(slot.size), slot);
    holds.push(tensor);
    return tensor;
  }

  #bind(key: string, allocations: readonly Allocation[]): BoundCall {
    const call = this.#program.bind(allocations.map(({ buffer }) => ({ buffer, offset: 0 })));
    if (this.#bound.size >= maxBoundCalls) this.#bound.clear();
    this.#bound.set(key, call);
    return call;
  }

  /** Waits for the call, and gives each output that has an upper bound its true shape. */
  async #finish(
    outcome: Promise<void> | undefined,
    allocations: readonly Allocation[],
    outputs: Map<string, Resident>,
    holds: Holds,
  ): Promise<Map<string, Resident>> {
    await outcome;
    this.#hasRun = true;
    const { slots } = this.#program.plan;
    const counts = new Map<string, number>();
    for (const [position, slot] of slots.entries()) {
      if (!slot.narrowing?.awaited) continue;
      const { axis, counter } = slot.narrowing;
      const scratch =
        allocations[slots.findIndex(({ role, name }) => role === "scratch" && name === counter)];
      if (!scratch) continue; // With only empty outputs nothing ran, and the plan has no scratch.
      const found = counts.get(counter) ?? (await this.#session.read(scratch, 4, firstWord));
      counts.set(counter, found);
      const shape = foundShape(slot, axis, found);
      const output = new Resident(this.#session, at(allocations, position).hold(), {
        ...slot,
        shape,
      });
      holds.push(output);
      outputs.set(slot.name, output);
    }
    return outputs;
  }
}

/** Scratch may have the name of a port. */
function operandFor({ name, role }: Slot, operands: Operands): HostTensor | Resident | undefined {
  return role === "input" || role === "in_place" ? operands.get(name) : undefined;
}

/** Replaces an operand on the GPU with a copy that lies as its slot asks. */
async function convert(
  { name, role, storage }: Slot,
  operands: Operands,
  holds: Holds,
): Promise<void> {
  const operand = operands.get(name) as Resident;
  try {
    const copy = await (role === "input" ? operand.convertedTo(storage) : operand.copyAs(storage));
    holds.push(copy);
    operands.set(name, copy);
  } catch (error) {
    throw atPlace(name, error);
  }
}

function firstWord(bytes: ArrayBuffer): number {
  return at(new Uint32Array(bytes), 0);
}

function foundShape({ name, shape }: Slot, axis: number, found: number): Shape {
  const bound = at(shape, axis);
  if (found <= bound) return shape.with(axis, found);
  fail(
    `${name}: the kernel found the size ${found} for axis ${axis}, but the bound in wgk.json is ${bound}`,
  );
}
