import type { VNode } from "preact";

import { formatNumber, formatTime, shortName } from "../format.ts";
import { LogPlot, type Series } from "./log_plot.tsx";
import { type BenchCase, isTimed, type TimedCase } from "./result_file.ts";

function gigaPerSecond(amount: number, microseconds: number): number {
  return amount / microseconds / 1e3;
}

function dot(item: TimedCase, x: number, amount: number, unit: string): Series["dots"][number] {
  const y = gigaPerSecond(amount, item.kernel_us);
  const figures = `${formatTime(item.kernel_us)}, ${formatNumber(y)} ${unit}`;
  return { x, y, caption: `${shortName(item.op)} ${item.name}: ${figures}` };
}

function memorySeries(cases: TimedCase[], index: number): Series {
  const bestFloors = new Map<number, number>();
  for (const { bytes, floor_us } of cases) {
    if (floor_us !== null)
      bestFloors.set(bytes, Math.min(floor_us, bestFloors.get(bytes) ?? floor_us));
  }
  return {
    index,
    dots: cases.map((item) => dot(item, item.bytes / 1e6, item.bytes, "GB/s")),
    line: Array.from(bestFloors, ([bytes, time]) => ({
      x: bytes / 1e6,
      y: gigaPerSecond(bytes, time),
    })),
  };
}

function arithmeticSeries(cases: TimedCase[], index: number): Series {
  const dots = cases.flatMap((item) =>
    item.metrics
      .filter(({ type }) => type === "gflops")
      .map(({ per_call }) => dot(item, (per_call ?? 0) / item.bytes, per_call ?? 0, "GFLOP/s")),
  );
  return { index, dots, line: [] };
}

/** `runs` has the cases of each run. */
export function Charts({ runs }: { runs: BenchCase[][] }): VNode {
  const timed = runs.map((cases) => cases.filter(isTimed));
  return (
    <div class="charts">
      <LogPlot
        title="Bandwidth"
        xTitle="MB moved by one call"
        yTitle="GB/s"
        hint="The line is the floor: a kernel that only streams the same bytes. Point at a case."
        series={timed.map(memorySeries)}
      />
      <LogPlot
        title="Arithmetic"
        xTitle="Operations per byte moved"
        yTitle="GFLOP/s"
        hint="The cases that count their operations. Point at one."
        series={timed.map(arithmeticSeries)}
      />
    </div>
  );
}
