import type { VNode } from "preact";

import { type Gpu, type OperatorSummary, THIS_GPU } from "../engine/types.ts";
import type { Route } from "../route.ts";
import { Alert } from "../widgets.tsx";
import { OperatorList } from "./operator_list.tsx";
import { OperatorView } from "./operator_view.tsx";

const FIRST_OPERATOR = "ai.onnx.Softmax";

interface ExploreViewProps {
  route: Route;
  operators: readonly OperatorSummary[];
  simulated: string[];
  gpu: Gpu | undefined;
}

export function ExploreView({ route, operators, simulated, gpu }: ExploreViewProps): VNode {
  const shown = route.op ?? FIRST_OPERATOR;
  const operator = operators.find(({ op }) => op === shown);
  const devices = simulated.map((name) => [name, `Simulated: ${name}`] as const);
  return (
    <div class={`explore ${operator && route.op ? "has-choice" : ""}`}>
      <OperatorList {...{ route, operators, shown }} />
      {operator ? (
        <OperatorView
          key={shown}
          {...{ route, operator }}
          devices={gpu ? [[THIS_GPU, "This GPU"], ...devices] : devices}
        />
      ) : (
        <div class="sheet">
          <Alert messages={[`There is no operator ${shown}.`]} />
        </div>
      )}
    </div>
  );
}
