import { WgkError } from "../../../src/error.ts";
import type { Executor } from "../../../src/executor.ts";
import { at } from "../../../src/plan.ts";
import { type BoundCall, dispatch } from "../../../src/program.ts";

const TIMESTAMP_BYTES = 8;
const COARSEST_TICK_SECONDS = 1e-4;

/** Times batches of calls: by the GPU's timestamps if the device has them, else by the host. */
export class Timer {
  readonly #executor: Executor;
  readonly #stamps: { querySet: GPUQuerySet; resolved: GPUBuffer; readable: GPUBuffer } | undefined;
  #turn = 0;

  constructor(executor: Executor) {
    this.#executor = executor;
    const { device } = executor;
    if (!device.features.has("timestamp-query")) return;
    const { QUERY_RESOLVE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    const size = 2 * TIMESTAMP_BYTES;
    this.#stamps = {
      querySet: device.createQuerySet({ type: "timestamp", count: 2 }),
      resolved: device.createBuffer({ size, usage: QUERY_RESOLVE | COPY_SRC }),
      readable: device.createBuffer({ size, usage: COPY_DST | MAP_READ }),
    };
  }

  get hasTimestamps(): boolean {
    return this.#stamps !== undefined;
  }

  /** The time in seconds of `count` calls back to back, which take the `sets` in turn. */
  async seconds(sets: readonly BoundCall[], count: number): Promise<number> {
    const executor = this.#executor;
    const { queue } = executor.device;
    const calls = Array.from({ length: count }, () => at(sets, this.#turn++ % sets.length));
    const commands = await executor.checked(() => this.#record(calls));
    await queue.onSubmittedWorkDone();
    const start = performance.now();
    const hostSeconds = await executor.checked(async () => {
      queue.submit([commands]);
      await queue.onSubmittedWorkDone();
      return (performance.now() - start) / 1e3;
    });
    if (!this.#stamps) {
      await executor.checked(() => undefined); // A lost device is done at once.
      return hostSeconds;
    }

    const { readable } = this.#stamps;
    const stamps = new BigInt64Array(await executor.map(readable, readable.size));
    const seconds = Number(at(stamps, 1) - at(stamps, 0)) / 1e9;
    readable.unmap();
    if (seconds > 0) return seconds;
    // Zero would make the next batch huge. It is true only of one that is shorter than a tick.
    if (count < 1000 && (count === 1 || hostSeconds < 1)) return COARSEST_TICK_SECONDS;
    throw new WgkError("device", "The GPU's timestamps do not advance, so nothing can be timed.");
  }

  /** One pass, unless the calls clear a buffer, which no pass can do. */
  #record(calls: BoundCall[]): GPUCommandBuffer {
    const encoder = this.#executor.device.createCommandEncoder();
    const beginPass = (isFirst: boolean, isLast: boolean): GPUComputePassEncoder =>
      encoder.beginComputePass({
        timestampWrites:
          this.#stamps && (isFirst || isLast)
            ? {
                querySet: this.#stamps.querySet,
                beginningOfPassWriteIndex: isFirst ? 0 : undefined,
                endOfPassWriteIndex: isLast ? 1 : undefined,
              }
            : undefined,
      });

    let pass: GPUComputePassEncoder | undefined;
    for (const [index, { clears, dispatches }] of calls.entries()) {
      if (clears.length > 0) {
        pass?.end();
        pass = undefined;
        for (const { buffer, offset, size } of clears) encoder.clearBuffer(buffer, offset, size);
      }
      // Metal gives an empty pass no timestamp, so the clock starts after the first clearing.
      pass ??= beginPass(index === 0, clears.length === 0 || index === calls.length - 1);
      for (const work of dispatches) dispatch(pass, work);
    }
    pass?.end();

    if (this.#stamps) {
      const { querySet, resolved, readable } = this.#stamps;
      encoder.resolveQuerySet(querySet, 0, 2, resolved, 0);
      encoder.copyBufferToBuffer(resolved, 0, readable, 0, resolved.size);
    }
    return encoder.finish();
  }
}
