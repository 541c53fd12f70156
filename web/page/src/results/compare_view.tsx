import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

import { countOf, formatNumber, formatPercent, formatTime } from "../format.ts";
import { amend, type Route } from "../route.ts";
import { Alert, Badge, Bar, CaseHeader, Field, Select, Table, TextInput } from "../widgets.tsx";
import { Charts } from "./charts.tsx";
import { changeFrom, pairCases, type Row, type Run, sameInputs } from "./comparison.ts";
import { Marker } from "./log_plot.tsx";
import { efficiencyOf, geometricMean, isTimed } from "./result_file.ts";
import type { Shelf } from "./use_shelf.ts";

const ORDERS = [
  ["", "As in the files"],
  ["losses", "Largest loss first"],
  ["gains", "Largest gain first"],
] as const;

function speedups({ results: [baseline, ...others] }: Row): number[] {
  return others.flatMap((item) => changeFrom(baseline, item)?.speedup ?? []);
}

function arrange(rows: Row[], filter: string, order: string): Row[] {
  const words = filter.toLowerCase().split(/\s+/);
  const kept = rows.filter(({ op, name }) =>
    words.every((word) => `${op} ${name}`.toLowerCase().includes(word)),
  );
  if (order === "") return kept;
  const power = order === "gains" ? -1 : 1;
  const rank = (row: Row): number =>
    Math.min(Number.MAX_VALUE, ...speedups(row).map((speedup) => speedup ** power));
  return kept
    .map((row) => ({ row, rank: rank(row) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ row }) => row);
}

export function CompareView({ route, shelf }: { route: Route; shelf: Shelf }): VNode {
  const { runs } = shelf;
  const { filter = "", order = "" } = route;
  const rows = useMemo(() => arrange(pairCases(runs), filter, order), [runs, filter, order]);
  return (
    <div class="sheet">
      <h1>Compare</h1>
      <label class="dropzone">
        <span>
          Drop in results from this page or from <code>wgk bench --output</code>. They stay on this
          machine.
        </span>
        <span class="button" aria-hidden="true">
          Choose files
        </span>
        <input
          type="file"
          multiple
          accept=".json,application/json"
          aria-label="Choose files"
          onChange={({ currentTarget: input }) => {
            shelf.addFiles([...(input.files ?? [])]);
            input.value = "";
          }}
        />
      </label>
      <Alert messages={shelf.errors} />
      <p role="status" class="visually-hidden">
        {countOf(runs.length, "run")} to compare
      </p>
      {runs.length > 0 && (
        <>
          <ul class="runs">
            {runs.map((run, index) => (
              <RunCard key={index} {...{ run, index, rows, shelf }} />
            ))}
          </ul>
          <div class="controls">
            <Field label="Filter cases">
              <TextInput
                value={filter}
                onChange={(text) => {
                  amend({ filter: text || undefined });
                }}
              />
            </Field>
            <Field label="Order">
              <Select
                value={order}
                options={ORDERS}
                onChange={(key) => {
                  amend({ order: key || undefined });
                }}
              />
            </Field>
          </div>
          <Charts runs={runs.map((_, index) => rows.flatMap((row) => row.results[index] ?? []))} />
          <Table
            label="Kernel times side by side"
            head={[
              <th key="case" scope="col">
                Case
              </th>,
              runs.map(({ label }, index) => (
                <th key={index} scope="col">
                  <Marker index={index} /> {label}
                </th>
              )),
            ]}
            rows={rows}
            cells={(row) => [
              <CaseHeader key="case" op={row.op} name={row.name} kind="bench" />,
              runs.map((_, index) => <ResultCell key={index} row={row} index={index} />),
            ]}
          />
        </>
      )}
    </div>
  );
}

interface RunCardProps {
  run: Run;
  index: number;
  rows: Row[];
  shelf: Shelf;
}

function RunCard({ run, index, rows, shelf }: RunCardProps): VNode {
  const { name, backend, driver } = run.file.adapter;
  const cases = rows.flatMap(({ results }) => results[index] ?? []);
  const efficiency = geometricMean(cases.map(efficiencyOf));
  const changes = rows.flatMap(({ results }) => changeFrom(results[0], results[index]) ?? []);
  const speedup = geometricMean(changes.map((change) => change.speedup));
  return (
    <li class="card">
      <h2>
        <Marker index={index} /> {run.label}
      </h2>
      <p>{name}</p>
      <p class="muted">
        {backend}, {driver}
      </p>
      <p>
        {countOf(cases.filter(isTimed).length, "case")} timed
        {efficiency !== undefined && `, at ${formatPercent(efficiency)} of the floor's speed`}
      </p>
      <p class="verdict">
        {index === 0 && <b>Baseline</b>}
        {index > 0 && speedup === undefined && "No timed case in common with the baseline"}
        {index > 0 && speedup !== undefined && (
          <>
            <b>{formatNumber(speedup)}×</b> the baseline's speed, as a geometric mean of{" "}
            {countOf(changes.length, "case")}
          </>
        )}
      </p>
      <div class="buttons">
        <button
          type="button"
          aria-label={`Use as baseline: ${run.label}`}
          aria-disabled={index === 0}
          onClick={() => {
            shelf.makeBaseline(run);
          }}
        >
          Use as baseline
        </button>
        <button
          type="button"
          aria-label={`Remove ${run.label}`}
          onClick={() => {
            shelf.remove(run);
            document.querySelector("main")?.focus(); // This button may be gone.
          }}
        >
          Remove
        </button>
      </div>
    </li>
  );
}

function ResultCell({ row: { results }, index }: { row: Row; index: number }): VNode {
  const [baseline, item] = [results[0], results[index]];
  if (!item) return <td class="muted">not run</td>;
  if (!isTimed(item)) {
    return (
      <td>
        <Badge kind={item.status} /> <span class="detail">{item.detail}</span>
      </td>
    );
  }
  const longest = Math.max(
    ...results.map((other) => (other && isTimed(other) ? other.kernel_us : 0)),
  );
  const change = index > 0 ? changeFrom(baseline, item) : undefined;
  return (
    <td class="result">
      <span class="time">{formatTime(item.kernel_us)}</span>{" "}
      {change && (
        <span class={`badge ${change.verdict}`}>
          {change.verdict === "same"
            ? "same"
            : `${formatNumber(Math.max(change.speedup, 1 / change.speedup))}× ${change.verdict}`}
        </span>
      )}
      {baseline && !sameInputs(baseline, item) && <span class="badge unchecked">other inputs</span>}
      <Bar fraction={item.kernel_us / longest} series={index} />
      <code class="muted">{item.variant}</code>
    </td>
  );
}
