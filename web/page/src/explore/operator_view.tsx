import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { planner } from "../engine/client.ts";
import type { CaseRef, Contract, OperatorSummary } from "../engine/types.ts";
import { amend, linkTo, navigate, type Route } from "../route.ts";
import { useAsync } from "../use_async.ts";
import { Alert, Field, Select } from "../widgets.tsx";
import { CallForm } from "./call_form.tsx";
import { type Fields, onlyFields } from "./fields.ts";
import { PlanReport, Summary } from "./plan_report.tsx";

interface OperatorViewProps {
  route: Route;
  operator: OperatorSummary;
  /** Values and their texts. The first is the default. */
  devices: (readonly [string, string])[];
}

function keyOf({ kind, name }: CaseRef): string {
  return `${kind}/${name}`;
}

export function OperatorView({ route, operator, devices }: OperatorViewProps): VNode {
  const { op, description } = operator;
  const start = useAsync(async () => {
    const [contract, cases] = await Promise.all([planner.contract(op), planner.cases(op)]);
    const item = route.case === undefined ? cases[0] : cases.find((c) => keyOf(c) === route.case);
    if (!item) throw new Error(`${op} has no case ${route.case ?? ""}`);
    return { contract, cases, item, base: await planner.fieldsOf(item) };
  }, route.case ?? "");

  // On a phone this view replaces the list, which had the focus.
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (matchMedia("(width < 760px)").matches) {
      heading.current?.focus();
    }
  }, []);

  const context = { op, q: route.q, device: route.device };
  const device = route.device ?? devices[0]?.[0] ?? "";
  const { value } = start;
  return (
    <article class="operator">
      <a class="back" href={linkTo({ ...context, op: undefined })}>
        ← All operators
      </a>
      <header>
        <div>
          <h1 ref={heading} tabIndex={-1}>
            {op}
          </h1>
          <p class="muted">{description}</p>
        </div>
        <div class="buttons">
          <a class="button" href={linkTo({ ...route, view: "test", run: op, name: undefined })}>
            Test
          </a>
          {value?.cases.some(({ kind }) => kind === "bench") && (
            <a
              class="button"
              href={linkTo({
                ...route,
                view: "bench",
                run: op,
                preset: undefined,
                name: undefined,
              })}
            >
              Benchmark
            </a>
          )}
        </div>
      </header>
      <Alert messages={[start.error]} />
      {start.error && <a href={linkTo(context)}>Start from its first case</a>}
      {value && (
        <Workbench op={op} device={device} edits={onlyFields(route)} {...value}>
          <Field label="Start from">
            <Select
              value={keyOf(value.item)}
              options={value.cases.map(
                (item) => [keyOf(item), `${item.kind}: ${item.name}`] as const,
              )}
              onChange={(key) => {
                navigate({ ...context, case: key });
              }}
            />
          </Field>
          <Field label="Plan for">
            <Select
              value={device}
              options={devices}
              onChange={(name) => {
                amend({ device: name });
              }}
            />
          </Field>
        </Workbench>
      )}
    </article>
  );
}

interface WorkbenchProps {
  op: string;
  device: string;
  contract: Contract;
  /** The case's fields, and the changes to them. */
  base: Fields;
  edits: Fields;
  children: VNode[];
}

function Workbench({ op, device, contract, base, edits, children }: WorkbenchProps): VNode {
  const fields = { ...base, ...edits };
  const answer = useAsync(
    () => planner.explain(op, fields, device),
    JSON.stringify([fields, device]),
  );
  const explanation = answer.value;
  const change = (changes: Fields): void => {
    const differences = Object.entries(changes).map(
      ([key, text]) => [key, text === (base[key] ?? "") ? undefined : text] as const,
    );
    amend(Object.fromEntries(differences));
  };
  const reset = (): void => {
    amend(Object.fromEntries(Object.keys(edits).map((key) => [key, undefined])));
  };
  return (
    <div class="workbench">
      <section class="card request" aria-label="Call">
        {children}
        <CallForm
          {...{ contract, fields }}
          badKey={explanation?.badKey}
          tensors={explanation?.tensors}
          onChange={change}
        />
        <button type="button" aria-disabled={Object.keys(edits).length === 0} onClick={reset}>
          Undo all changes
        </button>
      </section>
      <section class="plan" aria-label="Plan">
        <h2 aria-live="polite">{explanation && <Summary {...explanation} />}</h2>
        <Alert messages={[answer.error, explanation?.error]} />
        {explanation && <PlanReport explanation={explanation} isForced={Boolean(fields.variant)} />}
      </section>
    </div>
  );
}
