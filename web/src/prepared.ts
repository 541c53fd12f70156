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
    const misfit = slots.find(({ name, role, storage }) => {
      const operand = role === "input" || role === "in_place" ? operands.get(name) : undefined;
      return operand instanceof Resident && !operand.suits(storage);
    });
    if (misfit) return this.#convert(misfit, operands, holds).then(() => this.run(operands, holds));

    const { pool, zeroedPool, commands } = this.#session;
    const uploads: [Allocation, ArrayBufferView][] = [];
    const outputs = new Map<string, Resident>();
    const sizes = { plain: 0, zeroed: 0 };
    const allocations = slots.map((slot) => {
      const operand =
        slot.role === "input" || slot.role === "in_place" ? operands.get(slot.name) : undefined;
      if (operand instanceof Resident) {
        if (slot.role === "in_place") {
          operand.forgetCopies();
          outputs.set(slot.name, operand);
        }
        return operand.allocation;
      }
      try {
        const allocation = (slot.staysZero ? zeroedPool : pool).take(slot.size);
        sizes[slot.staysZero ? "zeroed" : "plain"] += allocation.buffer.size;
        if (slot.role === "output" || slot.role === "in_place") {
          const output = new Resident(this.#session, allocation, slot);
          outputs.set(slot.name, output);
          holds.push(output);
        } else {
          holds.push(allocation);
        }
        if (operand) {
          checkLength(operand); // Again: its buffer may have been transferred since the call began.
          uploads.push([allocation, toStored(operand.data, operand.dtype, slot.storage)]);
        }
        return allocation;
      } catch (error) {
        throw atPlace(slot.name, error);
      }
    });
    pool.noteCall(sizes.plain);
    zeroedPool.noteCall(sizes.zeroed);

    const key = allocations.map(({ id }) => id).join();
    const outcome = this.#session.enqueue(allocations, !this.#hasRun, () => {
      const call = this.#bound.get(key) ?? this.#bind(key, allocations);
      for (const [allocation, bytes] of uploads) this.#session.write(allocation, bytes);
      commands.run(call);
    });
    if (!outcome && !slots.some(({ narrowing }) => narrowing?.awaited)) return outputs;
    return this.#finish(outcome, allocations, outputs, holds);
  }

  async #convert({ name, role, storage }: Slot, operands: Operands, holds: Holds): Promise<void> {
    const operand = operands.get(name) as Resident;
    try {
      const copy = await (role === "input"
        ? operand.convertedTo(storage)
        : operand.copyAs(storage));
      holds.push(copy);
      operands.set(name, copy);
    } catch (error) {
      throw atPlace(name, error);
    }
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
        allocations[slots.findIndex((s) => s.role === "scratch" && s.name === counter)];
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
