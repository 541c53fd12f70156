import { fail } from "./error.ts";
import type { Commands } from "./commands.ts";
import type { Executor } from "./executor.ts";
import { roundUp } from "./program.ts";

let lastId = 0;

/** A GPU buffer, and those who hold it. It starts with one holder. */
export class Allocation {
  readonly id = ++lastId;
  readonly buffer: GPUBuffer;
  /** The latest batch of commands that uses it. */
  batch = -1;
  /** Whether the page has the buffer too, and so may read, write or destroy it at any time. */
  isShared: boolean;
  /** Set until WebGPU has said that the buffer exists. */
  creation: Promise<void> | undefined;
  readonly #pool: BufferPool | undefined;
  #holders = 1;

  /** Without a pool, the buffer is the page's own. */
  constructor(buffer: GPUBuffer, pool?: BufferPool) {
    this.buffer = buffer;
    this.isShared = !pool;
    this.#pool = pool;
  }

  hold(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    if (--this.#holders === 0) this.#pool?.giveBack(this);
  }
}

/** Nearby sizes share a class, so tensors whose shapes vary still reuse buffers. */
function sizeClass(size: number): number {
  const eighth = 2 ** Math.floor(Math.log2(size)) / 8;
  return roundUp(size, Math.min(Math.max(eighth, 256), 2 << 20));
}

/** Keeps released buffers of one usage for the next calls. */
export class BufferPool {
  readonly #executor: Executor;
  readonly #commands: Commands;
  readonly #usage: GPUBufferUsageFlags;
  readonly #largest: number;
  readonly #spareBytes: number;
  /** Oldest buffer last, so that a repeated call gets the same ones, and keeps its bind groups. */
  readonly #idleBySize = new Map<number, Allocation[]>();
  /** In the order of their release. */
  readonly #idle = new Set<Allocation>();
  #idleBytes = 0;
  #callBytes = 0;

  /** Idle buffers take at most `spareBytes` more than the latest call did. */
  constructor(executor: Executor, commands: Commands, usage: number, spareBytes: number) {
    this.#executor = executor;
    this.#commands = commands;
    this.#usage = usage;
    this.#largest = Math.floor(executor.device.limits.maxBufferSize / 4) * 4;
    this.#spareBytes = spareBytes;
  }

  take(size: number): Allocation {
    if (size > this.#largest) {
      fail(`a buffer of ${size} bytes is needed, but the device allows ${this.#largest}`);
    }
    const capacity = Math.min(sizeClass(size), this.#largest);
    const idle = this.#idleBySize.get(capacity)?.pop();
    if (!idle) return this.#create(capacity);
    this.#idle.delete(idle);
    this.#idleBytes -= capacity;
    return idle.hold();
  }

  giveBack(allocation: Allocation): void {
    if (allocation.isShared || allocation.creation) {
      this.#destroy(allocation);
      return;
    }
    const { size } = allocation.buffer;
    const alike = this.#idleBySize.get(size) ?? [];
    this.#idleBySize.set(size, alike);
    alike.splice(alike.findLastIndex(({ id }) => id > allocation.id) + 1, 0, allocation);
    this.#idle.add(allocation);
    this.#idleBytes += size;
    this.trim(this.#spareBytes + this.#callBytes);
  }

  noteCall(bytes: number): void {
    this.#callBytes = bytes;
  }

  trim(limitBytes: number): void {
    if (this.#idleBytes <= limitBytes) return;
    for (const oldest of this.#idle) {
      const alike = this.#idleBySize.get(oldest.buffer.size);
      alike?.splice(alike.indexOf(oldest), 1);
      this.#idle.delete(oldest);
      this.#idleBytes -= oldest.buffer.size;
      this.#destroy(oldest);
      if (this.#idleBytes <= limitBytes) break;
    }
  }

  #create(size: number): Allocation {
    const { result, check } = this.#executor.watch(() => {
      return this.#executor.device.createBuffer({ size, usage: this.#usage });
    });
    const allocation = new Allocation(result, this);
    allocation.creation = check;
    // A failure is for the work that uses the buffer to report.
    check.then(
      () => (allocation.creation = undefined),
      () => undefined,
    );
    return allocation;
  }

  #destroy(allocation: Allocation): void {
    this.#commands.submitUpTo(allocation.batch);
    allocation.buffer.destroy();
  }
}
