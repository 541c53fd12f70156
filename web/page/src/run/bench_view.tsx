import type { VNode } from "preact";

import { formatBytes, formatPercent, formatTime } from "../format.ts";
import { Charts } from "../results/charts.tsx";
import {
  type BenchCase,
  efficiencyOf,
  geometricMean,
  isTimed,
  RESULT_VERSION,
  type ResultFile,
} from "../results/result_file.ts";
import type { Shelf } from "../results/use_shelf.ts";
import { navigate } from "../route.ts";
import { Badge, Bar, CaseHeader, Table } from "../widgets.tsx";
import { RunPanel, type RunViewProps } from "./run_panel.tsx";

function download(file: ResultFile): void {
  const link = document.createElement("a");
  const text = `${JSON.stringify(file, null, 2)}\n`;
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `wgk-bench-${file.adapter.name.toLowerCase().replace(/\W+/g, "-")}.json`;
  link.click();
  setTimeout(() => {
    URL.revokeObjectURL(link.href);
  }, 60_000);
}

function Figures({ item }: { item: BenchCase }): VNode {
  if (!isTimed(item)) {
    return (
      <td colSpan={6}>
        <Badge kind={item.status} />{" "}
        <span class="detail">{item.detail ?? "It has nothing to run."}</span>
      </td>
    );
  }
  const efficiency = efficiencyOf(item) ?? 0;
  return (
    <>
      <td class="time">{formatTime(item.kernel_us)}</td>
      <td class="efficiency">
        {formatPercent(efficiency)} <Bar fraction={efficiency} />
      </td>
      <td>{formatTime(item.floor_us ?? 0)}</td>
      <td>{formatPercent(item.spread ?? 0)}</td>
      <td>{formatBytes(item.bytes)}</td>
      <td>
        <code>{item.variant}</code> {item.status === "unchecked" && <Badge kind="unchecked" />}
      </td>
    </>
  );
}

export function BenchView({ shelf, ...props }: RunViewProps<BenchCase> & { shelf: Shelf }): VNode {
  const { results, gpu } = props.job;
  const file = gpu && { version: RESULT_VERSION, adapter: gpu.adapter, cases: results };
  const efficiency = geometricMean(results.map(efficiencyOf));
  const device = props.gpu.value;
  return (
    <div class="sheet">
      <h1>Benchmarks</h1>
      <RunPanel {...props}>
        <p class="muted">
          Each case is checked, then timed against the floor: a kernel that only streams the same
          bytes.{" "}
          {device?.features.includes("timestamp-query") === true &&
            "Times come from the GPU's timestamps."}
        </p>
        {device?.features.includes("timestamp-query") === false && (
          <p class="notice">
            This browser offers no GPU timestamps, so times come from the host's clock and include
            the wait for the GPU's answer.
          </p>
        )}
        {device?.adapter.type === "software" && (
          <p class="notice">
            This adapter runs on the CPU. Its times say nothing of a GPU, and large cases take
            minutes.
          </p>
        )}
      </RunPanel>
      {file && results.length > 0 && (
        <>
          <div class="headline">
            <p>
              {efficiency !== undefined && (
                <>
                  <b>{formatPercent(efficiency)}</b> of the floor's speed, as a geometric mean
                </>
              )}
            </p>
            <div class="buttons">
              <button
                type="button"
                onClick={() => {
                  download(file);
                }}
              >
                Download JSON
              </button>
              <button
                type="button"
                onClick={() => {
                  shelf.add({ label: "This browser", file });
                  navigate({ ...props.route, view: "compare" });
                }}
              >
                Add to comparison
              </button>
            </div>
          </div>
          <Charts runs={[results]} />
          <Table
            label="Benchmark results"
            head={["Case", "Kernel", "Efficiency", "Floor", "Spread", "Moved", "Variant"].map(
              (title) => (
                <th key={title} scope="col">
                  {title}
                </th>
              ),
            )}
            rows={results}
            cells={(item) => (
              <>
                <CaseHeader op={item.op} name={item.name} kind="bench" />
                <Figures item={item} />
              </>
            )}
          />
        </>
      )}
    </div>
  );
}
