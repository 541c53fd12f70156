// What passes between the page and its workers.
import type { Verdict } from "../../../src/plan.ts";
import type { Adapter } from "../results/result_file.ts";

export type CaseKind = "test" | "bench";

export interface OperatorSummary {
  op: string;
  description: string;
}

export interface Port {
  name: string;
  dtypes: string[];
  /** Ports of one variable have one dtype. */
  typeVariable: string;
  optional: boolean;
}

export interface Parameter {
  name: string;
  required: boolean;
  default?: unknown;
  choices?: unknown[];
}

export interface Contract {
  inputs: Port[];
  outputs: Port[];
  /** The inputs whose elements the planner reads. */
  readInputs: string[];
  attrs: Parameter[];
  args: Parameter[];
  tunables: Parameter[];
  variants: string[];
}

export interface CaseRef {
  op: string;
  kind: CaseKind;
  index: number;
  name: string;
  preset: string;
}

export interface CallRequest {
  inputs: Record<string, { dtype: string; shape: number[]; values?: number[] }>;
  outputs: Record<string, { dtype?: string; shape?: number[] }>;
  attrs: Record<string, unknown>;
  args: Record<string, unknown>;
  tunables: Record<string, unknown>;
  variant: string;
}

export interface PassReport {
  id: string;
  shader: string;
  workgroups: number[];
  bindings: {
    name: string;
    access: string;
    values?: Record<string, number | null>;
    tensor?: string;
    offset_bytes?: number;
    size_bytes?: number;
  }[];
  wgsl: string;
}

/** The JSON of `wgk explain --wgsl`, and what it would print as an error. */
export interface Explanation {
  variant: string | null;
  variants: Verdict[];
  pieces?: number;
  tensors?: Record<string, { role: string; dtype: string; shape: number[]; size_bytes: number }>;
  /** Without late repeats, which `passCount` includes. */
  passes?: PassReport[];
  passCount?: number;
  error?: string;
  /** The field of the form that could not be read. */
  badKey?: string;
}

export interface Gpu {
  adapter: Adapter;
  features: readonly string[];
}

/** An empty member selects everything. */
export interface Selection {
  op: string;
  preset: string;
  /** Part of a case's name. */
  name: string;
}

/** Stands where the name of a simulated device could. */
export const THIS_GPU = "this";
