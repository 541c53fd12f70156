import type { ComponentChildren, VNode } from "preact";

import type { Status } from "../../../harness/index.ts";
import type { Gpu, OperatorSummary } from "../engine/types.ts";
import { countOf, shortName } from "../format.ts";
import { amend, type Route } from "../route.ts";
import type { Loaded } from "../use_async.ts";
import { Alert, Field, Select, TextInput } from "../widgets.tsx";
import type { Job } from "./use_job.ts";

const PRESETS = [["", "All"], "smoke", "model", "edge", "stress"] as const;
const STATUSES: Status[] = ["passed", "failed", "unchecked", "skipped"];

export interface RunViewProps<Result> {
  route: Route;
  operators: readonly OperatorSummary[];
  gpu: Loaded<Gpu>;
  job: Job<Result>;
  /** Two runs at once would distort the times. */
  isOtherRunning: boolean;
}

type Judged = { status: Status };

function tally(results: Judged[]): string {
  return STATUSES.map(
    (wanted) => [results.filter(({ status }) => status === wanted).length, wanted] as const,
  )
    .filter(([count]) => count > 0)
    .map(([count, status]) => `${count} ${status}`)
    .join(", ");
}

/** Changes only with the phase, so that a screen reader does not read out every case. */
function announcement({ phase, cases, results }: Job<Judged>): string {
  if (phase === "idle") return "";
  if (phase === "running")
    return cases.length ? `Running ${countOf(cases.length, "case")}` : "Starting";
  if (phase === "finished") return `Finished: ${tally(results)}`;
  const verb = phase === "cancelled" ? "Cancelled" : "Stopped";
  if (cases.length === 0) return verb;
  return `${verb} after ${results.length} of ${cases.length}${results.length ? `: ${tally(results)}` : ""}`;
}

export function RunPanel(props: RunViewProps<Judged> & { children: ComponentChildren }): VNode {
  const { route, operators, gpu, job, isOtherRunning, children } = props;
  const isBench = job.kind === "bench";
  const selection = {
    op: route.run ?? "",
    preset: isBench ? (route.preset ?? (route.run ? "" : "smoke")) : "",
    name: route.name ?? "",
  };
  const isRunning = job.phase === "running";
  const isBlocked = !gpu.value || isOtherRunning;
  const current = job.cases[job.results.length];
  return (
    <section class="card panel" aria-label="Run">
      <form
        class="controls"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isRunning && !isBlocked) job.start(selection);
        }}
      >
        <Field label="Operator">
          <Select
            value={selection.op}
            options={[
              ["", "All operators"],
              ...operators.map(({ op }) => [op, shortName(op)] as const),
            ]}
            onChange={(op) => {
              amend({ run: op || undefined });
            }}
          />
        </Field>
        {isBench && (
          <Field label="Preset">
            <Select
              value={selection.preset}
              options={PRESETS}
              onChange={(preset) => {
                amend({ preset });
              }}
            />
          </Field>
        )}
        <Field label="Case name contains">
          <TextInput
            value={selection.name}
            onChange={(name) => {
              amend({ name: name || undefined });
            }}
          />
        </Field>
        <div class="buttons">
          <button type="submit" class="primary" aria-disabled={isRunning || isBlocked}>
            {isBench ? "Run benchmarks" : "Run tests"}
          </button>
          <button
            type="button"
            aria-disabled={!isRunning}
            onClick={() => {
              job.cancel();
            }}
          >
            Cancel
          </button>
        </div>
      </form>
      {children}
      {isOtherRunning && (
        <p class="muted">The {isBench ? "tests" : "benchmarks"} are using the GPU.</p>
      )}
      <Alert messages={[gpu.error, job.error]} />
      <p role="status" class="outcome">
        {announcement(job)}
      </p>
      {isRunning && (
        <>
          <progress
            aria-label="Cases done"
            max={job.cases.length || 1}
            value={job.results.length}
          />
          <p class="muted current">
            {current &&
              `${job.results.length + 1} of ${job.cases.length}: ${shortName(current.op)} ${current.name}`}
          </p>
        </>
      )}
    </section>
  );
}
