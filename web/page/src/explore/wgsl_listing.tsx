import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

const KINDS = {
  comment: String.raw`//.*`,
  attribute: String.raw`@\w+`,
  keyword: String.raw`\b(?:alias|break|case|const|continue|continuing|default|diagnostic|else|enable|fn|for|if|let|loop|override|requires|return|struct|switch|var|while)\b`,
  type: String.raw`\b(?:array|atomic|bool|f16|[fiu]32|ptr|(?:vec\d|mat\dx\d)[fhiu]?)\b`,
  number: String.raw`\b(?:\d[\w.]*|true\b|false\b)`,
};
const NAMES = Object.keys(KINDS);
const TOKEN = new RegExp(
  Object.values(KINDS)
    .map((pattern) => `(${pattern})`)
    .join("|"),
  "g",
);

/** An unrolled kernel has tens of thousands of tokens, and a node for each would stall typing. */
const MOST_COLOURED_CHARACTERS = 24_000;

function colour(wgsl: string): (VNode | string)[] {
  const parts: (VNode | string)[] = [];
  let end = 0;
  for (const match of wgsl.matchAll(TOKEN)) {
    if (match.index > MOST_COLOURED_CHARACTERS) break;
    const kind = NAMES[match.indexOf(match[0], 1) - 1];
    parts.push(wgsl.slice(end, match.index), <span class={kind}>{match[0]}</span>);
    end = match.index + match[0].length;
  }
  return [...parts, wgsl.slice(end)];
}

export function WgslListing({ wgsl, label }: { wgsl: string; label: string }): VNode {
  return useMemo(() => {
    const text = wgsl.trimEnd();
    return (
      <div class="listing" role="region" aria-label={label} tabIndex={0}>
        <pre aria-hidden="true">
          {text
            .split("\n")
            .map((_, line) => line + 1)
            .join("\n")}
        </pre>
        <pre>
          <code>{colour(text)}</code>
        </pre>
      </div>
    );
  }, [wgsl, label]);
}
