import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

import type { OperatorSummary } from "../engine/types.ts";
import { countOf } from "../format.ts";
import { amend, linkTo, navigate, type Route } from "../route.ts";

function bareName(op: string): string {
  return op.slice(op.lastIndexOf(".") + 1);
}

function domainOf(op: string): string {
  return op.slice(0, op.lastIndexOf("."));
}

/** A domain matches only from the start of a part, so that "soft" does not find com.microsoft. */
function matches({ op, description }: OperatorSummary, word: string): boolean {
  const text = `${bareName(op)} ${description}`;
  return text.toLowerCase().includes(word) || `.${op}`.toLowerCase().includes(`.${word}`);
}

/** Those that match every word, best match of the name first. */
function search(operators: readonly OperatorSummary[], query: string): OperatorSummary[] {
  const words = query.toLowerCase().trim().split(/\s+/);
  const rank = ({ op }: OperatorSummary): number => {
    const [name, word] = [bareName(op).toLowerCase(), words.join("")];
    return [name === word, name.startsWith(word), name.includes(word), true].indexOf(true);
  };
  return operators
    .filter((operator) => words.every((word) => matches(operator, word)))
    .sort((a, b) => rank(a) - rank(b));
}

interface OperatorListProps {
  route: Route;
  operators: readonly OperatorSummary[];
  shown: string;
}

/** One stop for Tab: the arrow keys move within it. */
export function OperatorList({ route, operators, shown }: OperatorListProps): VNode {
  const panel = useRef<HTMLElement>(null);
  const found = search(operators, route.q ?? "");
  const tabStop = found.find(({ op }) => op === shown) ?? found[0];
  const routeTo = (op: string): Route => ({ op, q: route.q, device: route.device });

  useEffect(() => {
    const focusSearch = (event: KeyboardEvent): void => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      panel.current?.querySelector("input")?.select();
      panel.current?.querySelector("input")?.focus();
    };
    addEventListener("keydown", focusSearch);
    return () => {
      removeEventListener("keydown", focusSearch);
    };
  }, []);
  useEffect(() => {
    panel.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" });
  }, [operators]);

  const moveFocus = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const stops = [...(panel.current?.querySelectorAll<HTMLElement>("input, a") ?? [])];
    stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
  };

  return (
    <nav class="operators" aria-label="Operators" ref={panel} onKeyDown={moveFocus}>
      <form
        role="search"
        onSubmit={(event) => {
          event.preventDefault();
          if (found[0]) navigate(routeTo(found[0].op));
        }}
      >
        <input
          type="search"
          aria-label="Search operators"
          aria-keyshortcuts="/"
          placeholder="Search operators   /"
          autocapitalize="off"
          spellcheck={false}
          value={route.q ?? ""}
          onInput={(event) => {
            amend({ q: event.currentTarget.value || undefined });
          }}
        />
        <p role="status" class="muted">
          {countOf(found.length, "operator")}
        </p>
      </form>
      <ul tabIndex={-1}>
        {found.map(({ op, description }) => (
          <li key={op}>
            <a
              href={linkTo(routeTo(op))}
              aria-current={op === shown}
              tabIndex={op === tabStop?.op ? 0 : -1}
            >
              <b>
                {bareName(op)}{" "}
                {!op.startsWith("ai.onnx.") && <small class="muted">{domainOf(op)}</small>}
              </b>
              <span class="muted">{description}</span>
            </a>
          </li>
        ))}
      </ul>
    </nav>
  );
}
