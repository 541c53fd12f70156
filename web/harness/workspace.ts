import { Commands } from "../src/commands.ts";
import type { Executor } from "../src/executor.ts";
import { at, type Plan, type Slot } from "../src/plan.ts";
import { roundUp, type View } from "../src/program.ts";
import type { Harness } from "./harness.ts";
import { attempt, type Outcome } from "./results.ts";
import type { Sample } from "./sample.ts";

/** As src/harness/checked_run.h has them for a tensor of some size. */
interface Layout {
  guarded: number;
  stride: number;
  poison: number;
}

/** A large buffer is filled a piece at a time, to spare the host's memory. */
const tileBytes = 4 << 20;

/** Incompressible, since a GPU moves constant data faster than real data. */
function noise(size: number): Uint8Array<ArrayBuffer> {
  return new Uint8Array(Float32Array.from({ length: size / 4 }, () => Math.random()).buffer);
}

/**
 * The inputs and outputs of one request on the GPU, for any plan of that request.
 *
 * There may be several sets of them, which timed calls take in turn so that none finds its data in
 * a cache. All sets of a port share one buffer, which makes each call wait for the one before.
 */
export class Workspace {
  /** Each has a view for every slot but the scratch. */
  readonly sets: readonly View[][];
  readonly #harness: Harness;
  readonly #executor: Executor;
  readonly #buffers = new Set<GPUBuffer>();

  /** Without a sample, the inputs are noise. Rejects if the device has no room. */
  static async create(
    harness: Harness,
    executor: Executor,
    plan: Plan,
    sample?: Sample,
    setCount = 1,
  ): Promise<Workspace> {
    const workspace = new Workspace(harness, executor, setCount);
    try {
      await executor.checked(() => {
        for (const [index, slot] of plan.slots.entries()) {
          if (slot.role !== "scratch") workspace.#addPort(slot, index, sample);
        }
      });
    } catch (error) {
      workspace.destroy();
      throw error;
    }
    return workspace;
  }

  private constructor(harness: Harness, executor: Executor, setCount: number) {
    this.#harness = harness;
    this.#executor = executor;
    this.sets = Array.from({ length: setCount }, () => []);
  }

  /** Makes one run on the first set, with outputs and scratch poisoned, and judges it. */
  async runChecked(sample: Sample, run?: number): Promise<Outcome> {
    const lasting = new Set(this.#buffers);
    try {
      return await attempt(async () => sample.judge(await this.#runPoisoned(sample, run), run));
    } finally {
      this.#release((buffer) => !lasting.has(buffer));
    }
  }

  /** New, and so zeroed, buffers for the slots that follow those of a set. */
  addScratch({ slots }: Plan): View[] {
    const scratch = slots.filter(({ role }) => role === "scratch");
    return scratch.map(({ size }) => ({ buffer: this.#allocate(size), offset: 0 }));
  }

  destroy(): void {
    this.#release(() => true);
  }

  #addPort(slot: Slot, index: number, sample: Sample | undefined): void {
    const { guarded, stride } = this.#layoutOf(slot);
    const buffer = this.#allocate(stride * (this.sets.length - 1) + guarded);
    const views = this.sets.map(
      (set, position) => (set[index] = { buffer, offset: position * stride }),
    );
    if (!sample || slot.role === "output") {
      // Outputs too: WebGPU zeroes memory on first use, which must not fall in a timed call.
      this.#fill({ buffer, offset: 0 }, buffer.size, noise(Math.min(buffer.size, tileBytes)));
      return;
    }
    // What lies past an input is poison, so that reading it shows.
    for (const view of views) this.#poison(view, slot);
    this.#upload(views, sample.input(index));
  }

  async #runPoisoned(sample: Sample, run: number | undefined): Promise<Map<number, ArrayBuffer>> {
    const executor = this.#executor;
    const plan = sample.exposedPlan(run);
    const program = await executor.compile(plan);
    const copies = new Map<number, GPUBuffer>();
    await executor.checked(() => {
      const views = plan.slots.map((slot, index) => {
        const view = at(this.sets, 0)[index] ?? {
          buffer: this.#allocate(this.#layoutOf(slot).guarded),
          offset: 0,
        };
        if (slot.role !== "input") this.#poison(view, slot);
        if (slot.role === "in_place") this.#upload([view], sample.input(index));
        return view;
      });
      const commands = new Commands(executor.device);
      commands.run(program.bind(views));
      for (const [index, slot] of plan.slots.entries()) {
        if (slot.role === "input") continue;
        const { buffer, offset } = at(views, index);
        const copy = this.#allocate(this.#layoutOf(slot).guarded, GPUBufferUsage.MAP_READ);
        commands.encoder().copyBufferToBuffer(buffer, offset, copy, 0, copy.size);
        copies.set(index, copy);
      }
      commands.submit();
    });
    const mapped = Array.from(copies, async ([index, copy]) => {
      return [index, await executor.map(copy, copy.size)] as const;
    });
    return new Map(await Promise.all(mapped));
  }

  #layoutOf({ size }: Slot): Layout {
    const device = this.#executor.profile;
    return this.#harness.planner.wasm.call("guardedLayout", { size, device }) as Layout;
  }

  #allocate(size: number, usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC): GPUBuffer {
    const buffer = this.#executor.device.createBuffer({
      size,
      usage: usage | GPUBufferUsage.COPY_DST,
    });
    this.#buffers.add(buffer);
    return buffer;
  }

  #release(isDone: (buffer: GPUBuffer) => boolean): void {
    for (const buffer of [...this.#buffers].filter(isDone)) {
      buffer.destroy();
      this.#buffers.delete(buffer);
    }
  }

  #poison(view: View, slot: Slot): void {
    const { guarded, poison } = this.#layoutOf(slot);
    this.#fill(view, guarded, new Uint8Array(Math.min(guarded, tileBytes)).fill(poison));
  }

  #fill({ buffer, offset }: View, size: number, tile: Uint8Array<ArrayBuffer>): void {
    for (let done = 0; done < size; done += tile.length) {
      const piece = tile.subarray(0, size - done);
      this.#executor.device.queue.writeBuffer(buffer, offset + done, piece);
    }
  }

  /** WebGPU writes whole words, so the last is padded with zeros. */
  #upload(views: readonly View[], bytes: Uint8Array<ArrayBuffer>): void {
    let words = bytes;
    if (bytes.length % 4 !== 0) (words = new Uint8Array(roundUp(bytes.length, 4))).set(bytes);
    for (const { buffer, offset } of views) {
      this.#executor.device.queue.writeBuffer(buffer, offset, words);
    }
  }
}
