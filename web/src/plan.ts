// What the planner takes and gives. The C++ side is web/planner/conversions.h, and src/plan/plan.h
// explains each field. Sizes and offsets are in bytes.

export type DType =
  "float32" | "float16" | "int32" | "int16" | "int8" | "uint32" | "uint8" | "bool" | "int64";

export type Shape = readonly number[];

/** A tensor attribute is an object with `dtype`, `shape` and `values`. */
export type Attribute =
  | boolean
  | number
  | bigint
  | string
  | ArrayLike<number | bigint>
  | readonly Attribute[]
  | { readonly [key: string]: Attribute };

export type Attributes = Readonly<Record<string, Attribute | undefined>>;

/** What the caller says about an output. Whatever is left out is inferred. */
export interface OutputSpec {
  shape?: Shape;
  dtype?: DType;
}

export interface InputSpec {
  dtype: DType;
  shape: Shape;
  /** The elements of a small input that the planner reads. */
  values?: readonly number[];
}

export interface RequestOptions {
  attrs?: Attributes;
  /** Naming an optional output asks for it. */
  outputs?: Readonly<Record<string, OutputSpec>>;
  args?: Attributes;
  tunables?: Attributes;
  /** Forces a variant, which must still be eligible. */
  variant?: string;
}

export interface Request extends RequestOptions {
  inputs: Readonly<Record<string, InputSpec>>;
}

export interface MatrixConfig {
  componentType: string;
  resultComponentType: string;
  M: number;
  N: number;
  K: number;
}

/** All that a plan may know about a device, real or simulated. */
export interface DeviceProfile {
  name: string;
  features: readonly string[];
  wgslLanguageFeatures: readonly string[];
  limits: Readonly<Record<string, number>>;
  vendor: string;
  architecture: string;
  isFallbackAdapter: boolean;
  subgroupSizes?: { min: number; max: number };
  subgroupMatrixConfigs: readonly MatrixConfig[];
}

/** How a tensor's elements lie in GPU memory. */
export interface Storage {
  dtype: DType;
  packed: boolean;
  saturating: boolean;
}

/** One buffer that a call works on. */
export interface Slot {
  name: string;
  role: "input" | "output" | "in_place" | "scratch";
  dtype: DType;
  storage: Storage;
  shape: Shape;
  size: number;
  zeroInit: boolean;
  staysZero: boolean;
  /** An axis whose size the kernel leaves in the scratch `counter`. Until then, it is `awaited`. */
  narrowing?: { axis: number; counter: string; awaited: boolean };
}

export type Binding =
  | { name: string; type: "uniform"; words: readonly number[] }
  | {
      name: string;
      type: "storage" | "read-only-storage";
      slot: number;
      offset: number;
      size: number;
    };

export interface Shader {
  file: string;
  wgsl: string;
  /** The template line of each line of `wgsl`, in runs by file; 0 for one that wgk added. */
  origins: readonly { file: string; lines: readonly number[] }[];
}

export interface Pass {
  id: string;
  /** A position in the plan's shaders. */
  shader: number;
  bindings: readonly Binding[];
  workgroups: readonly [number, number, number];
  submitAfter: boolean;
}

export interface Plan {
  op: string;
  variant: string;
  pieces: number;
  slots: readonly Slot[];
  shaders: readonly Shader[];
  passes: readonly Pass[];
}

/** How one variant stands for a request. */
export interface Verdict {
  id: string;
  standing: "chosen" | "eligible" | "demoted" | "rejected";
  reason: string;
}

/** The item at a position that a plan gives, or that follows from one. */
export function at<Item>(items: ArrayLike<Item>, position: number): Item {
  const item = items[position];
  if (item === undefined) throw new RangeError(`there is no item ${position} of ${items.length}`);
  return item;
}
