import type { VNode } from "preact";

import type { Explanation, PassReport } from "../engine/types.ts";
import { countOf, formatBytes, formatShape } from "../format.ts";
import { Badge, Table } from "../widgets.tsx";
import { WgslListing } from "./wgsl_listing.tsx";

function Verdicts({
  variants,
  isForced,
}: Pick<Explanation, "variants"> & { isForced: boolean }): VNode {
  const why = {
    chosen: isForced ? "Forced" : "Ranks first of those that take this call",
    eligible: isForced ? "Another variant is forced" : "Takes this call too, but ranks lower",
    demoted: "A last resort, because:",
    rejected: "Not met:",
  };
  return (
    <ul class="verdicts card" aria-label="Variants">
      {variants.map(({ id, standing, reason }) => (
        <li key={id} class={standing}>
          <Badge kind={standing} />
          <code class="id">{id}</code>
          <span>
            <span class="muted">{why[standing]}</span> {reason && <code>{reason}</code>}
          </span>
        </li>
      ))}
    </ul>
  );
}

function contents(binding: PassReport["bindings"][number]): string {
  const { values = {}, tensor, offset_bytes = 0, size_bytes = 0 } = binding;
  if (tensor !== undefined) {
    return `${tensor}, ${formatBytes(size_bytes)}${offset_bytes ? ` from byte ${offset_bytes}` : ""}`;
  }
  const digits = (value: number | null): string =>
    value === null || Number.isInteger(value)
      ? String(value)
      : String(Number(value.toPrecision(7)));
  return Object.entries(values)
    .map(([name, value]) => `${name}=${digits(value)}`)
    .join(" ");
}

function Pass({ pass, isRepeat }: { pass: PassReport; isRepeat: boolean }): VNode {
  return (
    <details class="card pass" open={!isRepeat}>
      <summary>
        <b>{pass.id}</b> {pass.workgroups.join(" × ")} workgroups{" "}
        <span class="muted">of {pass.shader}</span>
      </summary>
      <dl>
        {pass.bindings.map((binding, index) => (
          <div key={index}>
            <dt>
              <code>{binding.name}</code>
            </dt>
            <dd>
              <code class="muted">{binding.access}</code>
            </dd>
            <dd>
              <code>{contents(binding)}</code>
            </dd>
          </div>
        ))}
      </dl>
      {isRepeat ? (
        <p class="muted">Its WGSL is that of an earlier pass.</p>
      ) : (
        <WgslListing wgsl={pass.wgsl} label={`WGSL of pass ${pass.id}`} />
      )}
    </details>
  );
}

function Passes({ passes, passCount }: { passes: PassReport[]; passCount: number }): VNode {
  return (
    <>
      {passes.map((pass, index) => (
        <Pass
          key={index}
          pass={pass}
          isRepeat={passes.findIndex(({ wgsl }) => wgsl === pass.wgsl) < index}
        />
      ))}
      {passCount === 0 && <p class="muted">No pass has any work to do.</p>}
      {passes.length < passCount && (
        <p class="muted">These shaders serve {passCount - passes.length} more.</p>
      )}
    </>
  );
}

export function Summary({ variant, passCount = 0, pieces = 1 }: Explanation): VNode {
  if (variant === null) return <>No plan</>;
  const split =
    pieces > 1 ? `, split into ${countOf(pieces, "piece")} to fit the binding limit` : "";
  return (
    <>
      Runs <code>{variant}</code> in {passCount} {passCount === 1 ? "pass" : "passes"}
      {split}
    </>
  );
}

export function PlanReport({
  explanation,
  isForced,
}: {
  explanation: Explanation;
  isForced: boolean;
}): VNode {
  const { variants, tensors, passes, passCount = 0 } = explanation;
  return (
    <>
      {variants.length > 0 && <Verdicts variants={variants} isForced={isForced} />}
      {passes && <Passes passes={passes} passCount={passCount} />}
      {tensors && (
        <Table
          label="Tensors"
          head={["Tensor", "Role", "Dtype", "Shape", "On the GPU"].map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
          rows={Object.entries(tensors)}
          cells={([name, { role, dtype, shape, size_bytes }]) => (
            <>
              <th scope="row">
                <code>{name}</code>
              </th>
              <td>{role}</td>
              <td>{dtype}</td>
              <td class="unbroken">{formatShape(shape)}</td>
              <td>{formatBytes(size_bytes)}</td>
            </>
          )}
        />
      )}
    </>
  );
}
