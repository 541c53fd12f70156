// Elements in typed arrays, and as the GPU holds them. The rules are those of src/plan/storage.cpp,
// which would need a copy of each tensor in WebAssembly's memory.
import { describe, fail } from "./error.ts";
import type { DType, Shape, Storage } from "./plan.ts";

/** Adds Float16Array, for the compilers that know it. */
type OrHalves<Others> = typeof globalThis extends { Float16Array: { prototype: infer Halves } }
  ? Others | Halves
  : Others;

/** A Uint16Array holds the bits of float16 numbers. */
export type Elements = OrHalves<
  | Float32Array
  | Uint16Array
  | Int32Array
  | Int16Array
  | Int8Array
  | Uint32Array
  | Uint8Array
  | Uint8ClampedArray
  | BigInt64Array
>;

/** By the array's tag, which holds for one from another frame too. */
const impliedDtypes = new Map<string, DType>([
  ["Float32Array", "float32"],
  ["Float16Array", "float16"],
  ["Uint16Array", "float16"],
  ["Int32Array", "int32"],
  ["Int16Array", "int16"],
  ["Int8Array", "int8"],
  ["Uint32Array", "uint32"],
  ["Uint8Array", "uint8"],
  ["Uint8ClampedArray", "uint8"],
  ["BigInt64Array", "int64"],
]);

export function checkedDtype(name: unknown): DType {
  const known = new Set<unknown>([...impliedDtypes.values(), "bool"]);
  if (known.has(name)) return name as DType;
  fail(`dtype is ${describe(name)}, expected one of ${[...known].join(", ")}`);
}

/** The dtype that `data` implies, which `named` may only repeat, or turn from uint8 to bool. */
export function dtypeOf(data: unknown, named: unknown): DType {
  const implied =
    ArrayBuffer.isView(data) && impliedDtypes.get((data as Elements)[Symbol.toStringTag]);
  if (!implied) {
    fail(`data is ${describe(data)}, expected one of ${[...impliedDtypes.keys()].join(", ")}`);
  }
  if (named === undefined || named === implied) return implied;
  if (named === "bool" && implied === "uint8") return named;
  fail(`dtype is ${checkedDtype(named)}, but data is ${describe(data)}, which holds ${implied}`);
}

export function elementCount(shape: Shape): number {
  return shape.reduce((product, size) => product * size, 1);
}

/** How a tensor lies on the GPU unless a port asks for something else. */
export function plainStorage(dtype: DType): Storage {
  return { dtype, packed: false, saturating: false };
}

/** The size of a binding: whole words, and never empty. */
export function storedSize(shape: Shape, { dtype, packed }: Storage): number {
  const elementBytes = packed ? 1 : dtype === "float16" ? 2 : dtype === "int64" ? 8 : 4;
  return Math.ceil((Math.max(elementCount(shape), 1) * elementBytes) / 4) * 4;
}

function narrow(values: BigInt64Array, { dtype, saturating }: Storage): Uint32Array {
  const [lowest, highest] = dtype === "int32" ? [-(2 ** 31), 2 ** 31 - 1] : [0, 2 ** 32 - 1];
  const words = new Uint32Array(values.length);
  let index = 0;
  for (const value of values) {
    const number = Number(value);
    const nearest = Math.min(Math.max(number, lowest), highest);
    if (nearest !== number && !saturating) {
      const found = `element ${index} is ${value}, but this kernel holds int64 as ${dtype}`;
      fail(`${found}\n  values must be from ${lowest} to ${highest}`);
    }
    words[index++] = nearest;
  }
  return words;
}

/** The bytes to upload: `data` itself, unless the GPU holds its elements in another width. */
export function toStored(data: Elements, dtype: DType, storage: Storage): ArrayBufferView {
  switch (dtype) {
    case "int64":
      return storage.dtype === "int64" ? data : narrow(data as BigInt64Array, storage);
    case "bool":
      return new Uint32Array(data as Uint8Array).map((flag) => (flag === 0 ? 0 : 1));
    case "int8":
    case "int16":
    case "uint8":
      return storage.packed ? data : new Int32Array(data as Int8Array);
    default:
      return data;
  }
}

function halves(bytes: ArrayBuffer): Elements {
  const { Float16Array } = globalThis as { Float16Array?: new (bytes: ArrayBuffer) => Elements };
  return Float16Array ? new Float16Array(bytes) : new Uint16Array(bytes);
}

/** A copy of the first `count` elements of `bytes`, as the host holds `dtype`. */
export function fromStored(
  bytes: ArrayBuffer,
  count: number,
  dtype: DType,
  storage: Storage,
): Elements {
  const signed = () => new Int32Array(bytes, 0, count);
  const unsigned = () => new Uint32Array(bytes, 0, count);
  switch (dtype) {
    case "float32":
      return new Float32Array(bytes, 0, count).slice();
    case "float16":
      return halves(bytes.slice(0, 2 * count));
    case "int32":
      return signed().slice();
    case "int16":
      return new Int16Array(signed());
    case "int8":
      return new Int8Array(signed());
    case "uint32":
      return unsigned().slice();
    case "uint8":
      return new Uint8Array(storage.packed ? new Uint8Array(bytes, 0, count) : unsigned());
    case "bool":
      return new Uint8Array(unsigned().map((word) => (word === 0 ? 0 : 1)));
    case "int64":
      if (storage.dtype === "int64") return new BigInt64Array(bytes, 0, count).slice();
      return BigInt64Array.from(storage.dtype === "int32" ? signed() : unsigned(), BigInt);
  }
}

function halfToNumber(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24);
}

export function toNumbers(data: Elements): number[] {
  if (data[Symbol.toStringTag] === "Uint16Array")
    return Array.from(data as Uint16Array, halfToNumber);
  return Array.from(data as ArrayLike<number | bigint>, Number);
}
