import { type BoundCall, dispatch } from "./program.ts";

/** Few enough that the GPU starts while the page goes on recording. */
const dispatchesPerSubmission = 64;

/** Gathers calls into one compute pass, which is submitted at the latest in the next task. */
export class Commands {
  readonly #device: GPUDevice;
  #encoder: GPUCommandEncoder | undefined;
  #pass: GPUComputePassEncoder | undefined;
  #dispatches = 0;
  #isScheduled = false;
  #batch = 0;

  constructor(device: GPUDevice) {
    this.#device = device;
  }

  /** The number of the submission that what is recorded now will be in. */
  get batch(): number {
    return this.#batch;
  }

  run({ clears, dispatches }: BoundCall): void {
    for (const { buffer, offset, size } of clears) this.encoder().clearBuffer(buffer, offset, size);
    for (const work of dispatches) {
      dispatch((this.#pass ??= this.encoder().beginComputePass()), work);
      if (++this.#dispatches >= dispatchesPerSubmission || work.submitAfter) this.submit();
    }
  }

  /** For commands outside a pass. */
  encoder(): GPUCommandEncoder {
    this.#pass?.end();
    this.#pass = undefined;
    if (!this.#isScheduled) {
      this.#isScheduled = true;
      setTimeout(() => {
        this.#isScheduled = false;
        this.submit();
      });
    }
    return (this.#encoder ??= this.#device.createCommandEncoder());
  }

  /** Submits `batch`, unless that has been done. */
  submitUpTo(batch: number): void {
    if (batch === this.#batch) this.submit();
  }

  submit(): void {
    if (!this.#encoder) return;
    this.#device.queue.submit([this.encoder().finish()]);
    this.#encoder = undefined;
    this.#dispatches = 0;
    this.#batch++;
  }
}
