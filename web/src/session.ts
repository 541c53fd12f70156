import { type Allocation, BufferPool } from "./buffers.ts";
import { Commands } from "./commands.ts";
import { openDevice } from "./device.ts";
import { describe, fail, WgkError } from "./error.ts";
import { Executor } from "./executor.ts";

/** All that wgk keeps for one GPUDevice. */
export class Session {
  static readonly #byDevice = new WeakMap<GPUDevice, Session>();
  static #own: Promise<Session> | undefined;

  readonly executor: Executor;
  readonly commands: Commands;
  readonly pool: BufferPool;
  /** Only for scratch that stays zero. A new buffer is zero too, so none needs clearing. */
  readonly zeroedPool: BufferPool;
  readonly #readPool: BufferPool;

  /** Without a device, that of wgk's own, which is opened on first use and again once it is lost. */
  static async of(device: GPUDevice | undefined): Promise<Session> {
    if (device === undefined) {
      const known = Session.#own;
      const session = await known?.catch(() => undefined);
      if (session && !session.executor.isLost) return session;
      if (Session.#own === known) Session.#own = undefined;
      return (Session.#own ??= openDevice().then((opened) => new Session(opened)));
    }
    if (typeof (device as Partial<GPUDevice> | null)?.createBuffer !== "function") {
      fail(`device is ${describe(device)}, expected a GPUDevice`);
    }
    const session = Session.#byDevice.get(device) ?? new Session(device);
    Session.#byDevice.set(device, session);
    await Promise.resolve(); // A device that is lost already says so in a microtask.
    session.executor.requireDevice();
    return session;
  }

  private constructor(device: GPUDevice) {
    const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    this.executor = new Executor(device);
    this.commands = new Commands(device);
    const pool = (usage: number, spareMiB: number) => {
      return new BufferPool(this.executor, this.commands, usage, spareMiB << 20);
    };
    this.pool = pool(STORAGE | COPY_SRC | COPY_DST, 256);
    this.zeroedPool = pool(STORAGE | COPY_SRC | COPY_DST, 32);
    this.#readPool = pool(MAP_READ | COPY_DST, 32);
  }

  /**
   * Records `work` on `used`. WebGPU drops a whole batch for one fault, so work that could have one
   * goes alone, and gives a promise of its outcome. Work like that which ran before costs no wait.
   */
  enqueue(
    used: readonly Allocation[],
    isNew: boolean,
    work: () => void,
  ): Promise<void> | undefined {
    this.executor.requireDevice();
    if (isNew || used.some(({ creation, isShared }) => isShared || creation !== undefined)) {
      return this.#enqueueAlone(used, work);
    }
    work();
    for (const allocation of used) allocation.batch = this.commands.batch;
    return undefined;
  }

  /** Part of the work that `enqueue` records, before its commands. */
  write({ buffer, batch }: Allocation, view: ArrayBufferView): void {
    // The queue would put the write ahead of commands that are not yet submitted.
    this.commands.submitUpTo(batch);
    const { queue } = this.executor.device;
    const whole = view.byteLength - (view.byteLength % 4);
    queue.writeBuffer(buffer, 0, view.buffer, view.byteOffset, whole);
    if (whole === view.byteLength) return;
    const tail = new Uint8Array(4);
    tail.set(new Uint8Array(view.buffer, view.byteOffset + whole, view.byteLength - whole));
    queue.writeBuffer(buffer, whole, tail);
  }

  /** What `copy` makes of the first `size` bytes of `source`, as they are after the work so far. */
  async read<Result>(
    source: Allocation,
    size: number,
    copy: (bytes: ArrayBuffer) => Result,
  ): Promise<Result> {
    this.#readPool.noteCall(size);
    const staging = this.#readPool.take(size);
    try {
      const outcome = this.enqueue([source, staging], false, () => {
        this.commands.encoder().copyBufferToBuffer(source.buffer, 0, staging.buffer, 0, size);
      });
      this.commands.submit();
      if (outcome) await outcome;
      return copy(await this.executor.map(staging.buffer, size));
    } finally {
      if (staging.buffer.mapState === "mapped") staging.buffer.unmap();
      staging.release();
    }
  }

  async #enqueueAlone(used: readonly Allocation[], work: () => void): Promise<void> {
    this.commands.submit();
    const outcome = this.executor.checked(() => {
      work();
      this.commands.submit();
    });
    // A buffer that could not be made is the cause of any other fault.
    const checks = await Promise.allSettled([
      ...used.flatMap((each) => each.creation ?? []),
      outcome,
    ]);
    const fault: unknown = checks.find((check) => check.status === "rejected")?.reason;
    if (!(fault instanceof Error)) return;
    if (fault instanceof WgkError && fault.kind === "out_of_memory") {
      for (const pool of [this.pool, this.zeroedPool, this.#readPool]) pool.trim(0);
    }
    throw fault;
  }
}
