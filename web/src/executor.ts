import { profileOf } from "./device.ts";
import { type ErrorKind, messageOf, WgkError } from "./error.ts";
import { Pipelines } from "./pipelines.ts";
import { at, type DeviceProfile, type Plan } from "./plan.ts";
import { Program } from "./program.ts";

/** Turns plans into programs for one GPUDevice, and reports that device's faults. */
export class Executor {
  readonly device: GPUDevice;
  readonly profile: DeviceProfile;
  readonly #pipelines: Pipelines;
  #loss: GPUDeviceLostInfo | undefined;

  constructor(device: GPUDevice, profile = profileOf(device)) {
    this.device = device;
    this.profile = profile;
    this.#pipelines = new Pipelines(device);
    void device.lost.then((loss) => (this.#loss = loss));
  }

  get isLost(): boolean {
    return this.#loss !== undefined;
  }

  /** A lost device ignores all work and reports nothing, so each step asks. */
  requireDevice(): void {
    if (!this.#loss) return;
    const cause = this.#loss.message.trim() || this.#loss.reason;
    const advice = "its kernels and tensors are gone; get the kernel again for a new device";
    throw new WgkError("device", `the GPU device is lost: ${cause}\n  ${advice}`);
  }

  /** Compiles the shaders that this device has not met, all at once and off this thread. */
  async compile(plan: Plan): Promise<Program> {
    const pipelines = await Promise.all(
      plan.passes.map((pass) => this.#pipelines.get(at(plan.shaders, pass.shader), pass.bindings)),
    ).finally(() => {
      this.requireDevice();
    });
    return this.checked(() => new Program(this.device, plan, pipelines));
  }

  /** Runs `work`, and waits to hear whether WebGPU took all that it asked for. */
  async checked<Result>(work: () => Result): Promise<Result> {
    const { result, check } = this.watch(work);
    await check;
    return result;
  }

  /** The same without the wait. */
  watch<Result>(work: () => Result): { result: Result; check: Promise<void> } {
    const pop = () => this.device.popErrorScope().catch(() => null);
    this.device.pushErrorScope("out-of-memory");
    this.device.pushErrorScope("validation");
    let result: Result;
    let faults: Promise<(GPUError | null)[]>;
    try {
      result = work();
    } finally {
      faults = Promise.all([pop(), pop()]);
    }
    const check = faults.then(([invalid, exhausted]) => {
      this.requireDevice();
      const fault = exhausted ?? invalid;
      if (!fault) return;
      const kind: ErrorKind = exhausted ? "out_of_memory" : "invalid_input";
      throw new WgkError(kind, `WebGPU refused the work: ${fault.message.trim()}`, {
        cause: fault,
      });
    });
    return { result, check };
  }

  /** Waits for the work that is submitted, and maps the start of `buffer` for reading. */
  async map(buffer: GPUBuffer, size: number): Promise<ArrayBuffer> {
    try {
      await buffer.mapAsync(GPUMapMode.READ, 0, size);
      return buffer.getMappedRange(0, size);
    } catch (cause) {
      // The loss of a device may be told just after the failures that it causes.
      await this.checked(() => undefined);
      throw new WgkError("device", `cannot read from the GPU: ${messageOf(cause)}`, { cause });
    }
  }
}
