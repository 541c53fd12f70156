import type { Allocation } from "./buffers.ts";
import {
  type Elements,
  elementCount,
  fromStored,
  storedSize,
  toNumbers,
  toStored,
} from "./elements.ts";
import { fail } from "./error.ts";
import type { DType, Shape, Slot, Storage } from "./plan.ts";
import type { Session } from "./session.ts";

/** A dense row-major tensor in a typed array. */
export interface HostTensor {
  data: Elements;
  shape: number[];
  dtype: DType;
}

/** A tensor that stays on the GPU until it is destroyed. */
export interface GpuTensor {
  readonly dtype: DType;
  readonly shape: Shape;
  /** How `buffer` holds the elements: as `dtype`, but some kernels give int64 as int32 or uint32. */
  readonly storageDtype: DType;
  /** Holds the elements from its start. Asking for it submits the work that fills it. */
  readonly buffer: GPUBuffer;
  read(): Promise<HostTensor>;
  /** Calls and reads that have begun are not affected. */
  destroy(): void;
}

type Layout = Pick<Slot, "dtype" | "shape" | "storage">;

/** Elements on the GPU. Tensors and the calls that use them share one, and each releases it. */
export class Resident {
  readonly session: Session;
  readonly allocation: Allocation;
  readonly dtype: DType;
  readonly shape: Shape;
  readonly storage: Storage;
  #holders = 1;
  /** Counts the changes to the elements. */
  #version = 0;
  // Each of these costs a read, so it is kept until the elements change.
  #numbers: Promise<number[]> | undefined;
  #converted: Resident | undefined;

  /** Takes over one hold on `allocation`. */
  constructor(session: Session, allocation: Allocation, { dtype, shape, storage }: Layout) {
    this.session = session;
    this.allocation = allocation;
    this.dtype = dtype;
    this.shape = shape;
    this.storage = storage;
  }

  static async upload(session: Session, tensor: HostTensor, storage: Storage): Promise<Resident> {
    const stored = toStored(tensor.data, tensor.dtype, storage);
    const allocation = session.pool.take(storedSize(tensor.shape, storage));
    try {
      await session.enqueue([allocation], false, () => {
        session.write(allocation, stored);
      });
    } catch (error) {
      allocation.release();
      throw error;
    }
    return new Resident(session, allocation, { ...tensor, storage });
  }

  hold(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    if (--this.#holders > 0) return;
    this.forgetCopies();
    this.allocation.release();
  }

  async read(): Promise<HostTensor> {
    const { dtype, shape, storage } = this;
    const data = await this.session.read(this.allocation, storedSize(shape, storage), (bytes) => {
      return fromStored(bytes, elementCount(shape), dtype, storage);
    });
    return { data, shape: [...shape], dtype };
  }

  numbers(): Promise<number[]> {
    if (this.allocation.isShared) this.forgetCopies();
    this.#numbers ??= this.read().then(
      ({ data }) => toNumbers(data),
      (error: unknown) => {
        this.#numbers = undefined;
        throw error;
      },
    );
    return this.#numbers;
  }

  suits({ dtype, packed }: Storage): boolean {
    return this.storage.dtype === dtype && this.storage.packed === packed;
  }

  /** A copy in another storage, which the caller releases. */
  async copyAs(storage: Storage): Promise<Resident> {
    return Resident.upload(this.session, await this.read(), storage);
  }

  /** The same, for a caller that does not change it. */
  async convertedTo(storage: Storage): Promise<Resident> {
    if (this.allocation.isShared) this.forgetCopies();
    const known = this.#converted;
    if (known?.suits(storage) && known.storage.saturating === storage.saturating)
      return known.hold();
    const version = this.#version;
    const copy = await this.copyAs(storage);
    if (version !== this.#version) return copy;
    this.#converted?.release();
    this.#converted = copy;
    return copy.hold();
  }

  /** For when the elements change. */
  forgetCopies(): void {
    this.#version++;
    this.#converted?.release();
    this.#converted = this.#numbers = undefined;
  }
}

export class DeviceTensor implements GpuTensor {
  readonly dtype: DType;
  readonly shape: Shape;
  readonly storageDtype: DType;
  #resident: Resident | undefined;

  /** Takes over one hold on `resident`. */
  constructor(resident: Resident) {
    this.dtype = resident.dtype;
    this.shape = Object.freeze([...resident.shape]);
    this.storageDtype = resident.storage.dtype;
    this.#resident = resident;
  }

  static residentOf(tensor: DeviceTensor): Resident {
    return tensor.#resident ?? fail("the tensor is destroyed");
  }

  static holds(tensor: DeviceTensor, resident: Resident): boolean {
    return tensor.#resident === resident;
  }

  get buffer(): GPUBuffer {
    const { session, allocation } = DeviceTensor.residentOf(this);
    allocation.isShared = true;
    session.commands.submitUpTo(allocation.batch);
    return allocation.buffer;
  }

  async read(): Promise<HostTensor> {
    return DeviceTensor.residentOf(this).read();
  }

  destroy(): void {
    this.#resident?.release();
    this.#resident = undefined;
  }
}
