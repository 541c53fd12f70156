// The JSON of `wgk bench`, as schemas/bench-results.schema.json describes it.
import type { Status } from "../../../harness/index.ts";

export const RESULT_VERSION = 1;

export interface Adapter {
  name: string;
  vendor: string;
  driver: string;
  backend: string;
  type: string;
}

/** The members that the page reads. */
export interface BenchCase {
  op: string;
  name: string;
  status: Status;
  detail: string | null;
  variant: string | null;
  kernel_us: number | null;
  spread: number | null;
  floor_us: number | null;
  bytes: number;
  metrics: { type: string; per_call: number | null }[];
  inputs: Record<string, { dtype: string; shape: number[] }>;
}

export interface ResultFile {
  version: number;
  adapter: Adapter;
  cases: BenchCase[];
}

export type TimedCase = BenchCase & { kernel_us: number };

/** A wrong output has no time, whatever a file says. */
export function isTimed(item: BenchCase): item is TimedCase {
  return item.kernel_us !== null && (item.status === "passed" || item.status === "unchecked");
}

export function efficiencyOf(item: BenchCase): number | undefined {
  return isTimed(item) && item.floor_us !== null ? item.floor_us / item.kernel_us : undefined;
}

export function geometricMean(values: (number | undefined)[]): number | undefined {
  const logs = values.filter((value) => value !== undefined).map(Math.log);
  return logs.length > 0 ? Math.exp(logs.reduce((a, b) => a + b) / logs.length) : undefined;
}
