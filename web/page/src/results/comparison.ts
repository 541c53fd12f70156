import { type BenchCase, isTimed, type ResultFile, type TimedCase } from "./result_file.ts";

/** Results under the name that the page shows them by. */
export interface Run {
  label: string;
  file: ResultFile;
}

/** One case, with its result in each run that has it. */
export interface Row {
  op: string;
  name: string;
  results: (BenchCase | undefined)[];
}

export interface Change {
  verdict: "faster" | "same" | "slower";
  /** The baseline's time over this one's. */
  speedup: number;
}

/** Cases of one operator and name are paired in their order, as `wgk bench --compare` does. */
export function pairCases(runs: Run[]): Row[] {
  const rowsByName = new Map<string, Row[]>();
  const rows: Row[] = [];
  runs.forEach(({ file }, column) => {
    const seen = new Map<string, number>();
    for (const item of file.cases) {
      const key = JSON.stringify([item.op, item.name]);
      const occurrence = seen.get(key) ?? 0;
      seen.set(key, occurrence + 1);
      const namesakes = rowsByName.get(key) ?? [];
      rowsByName.set(key, namesakes);
      let row = namesakes[occurrence];
      if (!row) {
        row = { op: item.op, name: item.name, results: runs.map(() => undefined) };
        namesakes.push(row);
        rows.push(row);
      }
      row.results[column] = item;
    }
  });
  return rows;
}

/** The rule of `wgk bench --compare`: by more than both spreads and the drift between two runs. */
function clearlyFaster(a: TimedCase, b: TimedCase): boolean {
  const drift = 0.03;
  return a.kernel_us * (1 + drift + (a.spread ?? 0) + (b.spread ?? 0)) < b.kernel_us;
}

/** A case may have kept its name from one release to the next, but not its tensors. */
export function sameInputs(a: BenchCase, b: BenchCase): boolean {
  const describe = ({ inputs }: BenchCase): string =>
    Object.entries(inputs)
      .map(([port, { dtype, shape }]) => JSON.stringify([port, dtype, shape]))
      .sort()
      .join();
  return describe(a) === describe(b);
}

export function changeFrom(baseline?: BenchCase, item?: BenchCase): Change | undefined {
  if (!baseline || !item || !isTimed(baseline) || !isTimed(item)) return undefined;
  if (!sameInputs(baseline, item)) return undefined;
  const speedup = baseline.kernel_us / item.kernel_us;
  if (clearlyFaster(item, baseline)) return { verdict: "faster", speedup };
  return { verdict: clearlyFaster(baseline, item) ? "slower" : "same", speedup };
}
