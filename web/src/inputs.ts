// Checks what a caller passes, which in JavaScript may be anything.
import { Allocation } from "./buffers.ts";
import {
  checkedDtype,
  dtypeOf,
  type Elements,
  elementCount,
  plainStorage,
  storedSize,
} from "./elements.ts";
import { describe, fail } from "./error.ts";
import type { DType, Shape } from "./plan.ts";
import type { Session } from "./session.ts";
import { DeviceTensor, type GpuTensor, type HostTensor, Resident } from "./tensor.ts";

/** The typed array implies the dtype, except that "bool" must be named. */
export interface HostInput {
  data: Elements;
  shape: Shape;
  dtype?: DType;
}

/** A buffer of the page's own, which holds the elements from its start. */
export interface BufferInput {
  buffer: GPUBuffer;
  shape: Shape;
  dtype: DType;
}

export type Input = HostInput | GpuTensor | BufferInput;

export function checkedObject(value: unknown, name: string): Record<string, unknown> {
  if (Object.prototype.toString.call(value) === "[object Object]") {
    return value as Record<string, unknown>;
  }
  fail(`${name} is ${describe(value)}, expected an object`);
}

/** Refuses a misspelt option, which would otherwise change a result unnoticed. */
export function checkOptions(options: unknown, known: readonly string[]): void {
  for (const name of Object.keys(checkedObject(options, "options"))) {
    if (known.includes(name)) continue;
    fail(`unknown option ${describe(name)}\n  the options are ${known.join(", ")}`);
  }
}

function checkedShape(shape: unknown): number[] {
  if (!Array.isArray(shape)) fail(`shape is ${describe(shape)}, expected a list of sizes`);
  return [...(shape as unknown[])].map((size, axis) => {
    if (Number.isSafeInteger(size) && (size as number) >= 0) return (size as number) + 0;
    fail(`shape[${axis}] is ${describe(size)}, expected a whole number, 0 or more`);
  });
}

export function checkLength({ data, shape }: HostTensor): void {
  const count = elementCount(shape);
  if (data.length === count) return;
  fail(`shape [${shape.join(", ")}] has ${count} elements, but data has ${data.length}`);
}

export function hostTensorOf(input: unknown): HostTensor {
  const { data, shape, dtype } = checkedObject(input, "the tensor");
  const tensor = {
    dtype: dtypeOf(data, dtype),
    data: data as Elements,
    shape: checkedShape(shape),
  };
  checkLength(tensor);
  return tensor;
}

/** So that a buffer keeps its bind groups from call to call. */
const borrowed = new WeakMap<GPUBuffer, Allocation>();

function borrow(session: Session, { buffer, ...facts }: Record<string, unknown>): Resident {
  if (!(buffer instanceof GPUBuffer)) fail(`buffer is ${describe(buffer)}, expected a GPUBuffer`);
  const shape = checkedShape(facts.shape);
  const dtype = checkedDtype(facts.dtype);
  const storage = plainStorage(dtype);
  const size = storedSize(shape, storage);
  if (buffer.size < size) fail(`the tensor needs ${size} bytes, but its buffer has ${buffer.size}`);
  if (!(buffer.usage & GPUBufferUsage.STORAGE)) fail("the buffer lacks the usage STORAGE");
  const allocation = borrowed.get(buffer) ?? new Allocation(buffer);
  borrowed.set(buffer, allocation);
  return new Resident(session, allocation.hold(), { dtype, shape, storage });
}

/** The caller releases a Resident. */
export function operandOf(session: Session, input: unknown): HostTensor | Resident {
  if (input instanceof DeviceTensor) {
    const resident = DeviceTensor.residentOf(input);
    if (resident.session === session) return resident.hold();
    fail("the tensor is on another device\n  read() it, and pass the result");
  }
  const members = checkedObject(input, "the tensor");
  return "buffer" in members ? borrow(session, members) : hostTensorOf(input);
}
