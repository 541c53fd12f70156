import type { VNode } from "preact";

import type { TestResult } from "../../../harness/index.ts";
import { Badge, CaseHeader, Table } from "../widgets.tsx";
import { RunPanel, type RunViewProps } from "./run_panel.tsx";

/** What needs a look comes first. */
const ORDER = ["failed", "unchecked", "passed", "skipped"];

function variantsOf({ runs }: TestResult): string {
  return [...new Set(runs.flatMap(({ variant }) => variant ?? []))].join(", ");
}

export function TestView(props: RunViewProps<TestResult>): VNode {
  const rows = props.job.results.toSorted(
    (a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status),
  );
  return (
    <div class="sheet">
      <h1>Tests</h1>
      <RunPanel {...props}>
        <p class="muted">
          Each case runs on every variant that takes it, and is judged by its stored values or by a
          float64 reference.
        </p>
      </RunPanel>
      {rows.length > 0 && (
        <Table
          label="Test results"
          head={["Status", "Case and variants"].map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
          rows={rows}
          cells={(item) => (
            <>
              <td class="status">
                <Badge kind={item.status} />
              </td>
              <CaseHeader op={item.op} name={item.name} kind="test">
                <p>
                  <code class="muted">{variantsOf(item)}</code>
                </p>
                <p class="detail">{item.detail}</p>
              </CaseHeader>
            </>
          )}
        />
      )}
    </div>
  );
}
