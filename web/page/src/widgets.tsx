import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

import type { CaseKind } from "./engine/types.ts";
import { shortName } from "./format.ts";
import { linkTo } from "./route.ts";

/** Always there, since a screen reader announces only changes to a region that it knows. */
export function Alert({ messages }: { messages: (string | undefined)[] }): VNode {
  return (
    <div role="alert" class="alerts">
      {messages.map(
        (message, i) =>
          message && (
            <p key={i} class="alert">
              {message}
            </p>
          ),
      )}
    </div>
  );
}

/** `kind` is a status, a standing or a verdict. */
export function Badge({ kind }: { kind: string }): VNode {
  return <span class={`badge ${kind}`}>{kind}</span>;
}

export function Field({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

interface SelectProps {
  value: string;
  /** A value, or a value and its text. */
  options: readonly (string | readonly [string, string])[];
  onChange: (value: string) => void;
  label?: string;
}

/** A value that is not among the options, as from a link, is shown all the same. */
export function Select({ value, options, onChange, label }: SelectProps): VNode {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  if (!pairs.some(([known]) => known === value)) pairs.push([value, value]);
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => {
        onChange(event.currentTarget.value);
      }}
    >
      {pairs.map(([key, text]) => (
        <option key={key} value={key}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface TextInputProps {
  value: string;
  onChange: (value: string) => void;
  label?: string;
  placeholder?: string;
  invalid?: boolean;
}

export function TextInput({ value, onChange, label, placeholder, invalid }: TextInputProps): VNode {
  return (
    <input
      type="text"
      autocapitalize="off"
      autocomplete="off"
      spellcheck={false}
      aria-label={label}
      aria-invalid={invalid}
      placeholder={placeholder}
      value={value}
      onInput={(event) => {
        onChange(event.currentTarget.value);
      }}
    />
  );
}

interface TableProps<Row> {
  label: string;
  head: ComponentChildren;
  rows: Row[];
  cells: (row: Row) => ComponentChildren;
}

const ROWS_AT_ONCE = 500;

/** Scrolls sideways on a narrow screen, by keyboard too. */
export function Table<Row>({ label, head, rows, cells }: TableProps<Row>): VNode {
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  return (
    <div class="scroller" role="region" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>{head}</tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((row, i) => (
            <tr key={i}>{cells(row)}</tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <button
          type="button"
          onClick={() => {
            setLimit(limit + ROWS_AT_ONCE);
          }}
        >
          Show more of the other {rows.length - limit}
        </button>
      )}
    </div>
  );
}

interface CaseHeaderProps {
  op: string;
  name: string;
  kind: CaseKind;
  children?: ComponentChildren;
}

/** Leads to the plan of a case. */
export function CaseHeader({ op, name, kind, children }: CaseHeaderProps): VNode {
  return (
    <th scope="row" class="case">
      <a href={linkTo({ op, case: `${kind}/${name}` })}>
        <b>{shortName(op)}</b> {name}
      </a>
      {children}
    </th>
  );
}

/** `fraction` is cut to 1. */
export function Bar({ fraction, series = 0 }: { fraction: number; series?: number }): VNode {
  return (
    <span class={`bar series-${series}`} aria-hidden="true">
      <span style={{ width: `${Math.min(100, 100 * fraction)}%` }} />
    </span>
  );
}
