import { describe, fail } from "./error.ts";

/** As deep as the planner reads. It also ends a walk through a value that holds itself. */
const maxDepth = 64;

/**
 * JSON as the planner reads it. Unlike `JSON.stringify`, it keeps -0, spells the numbers that are
 * not finite as strings, and takes bigints and typed arrays. Undefined members are left out.
 */
export function toJson(value: unknown, depth = 0): string {
  switch (typeof value) {
    case "number":
      if (!Number.isFinite(value)) return `"${value}"`;
      return Object.is(value, -0) ? "-0" : String(value);
    case "bigint":
    case "boolean":
      return String(value);
    case "string":
      return JSON.stringify(value);
    case "object":
      return value === null ? "null" : containerToJson(value, depth + 1);
    default:
      return "null"; // The planner refuses it, and names its place.
  }
}

function containerToJson(container: object, depth: number): string {
  if (depth > maxDepth) fail(`lists and objects nest deeper than the limit of ${maxDepth}`);
  let text = "";
  if (Array.isArray(container) || (ArrayBuffer.isView(container) && "length" in container)) {
    for (const item of container as Iterable<unknown>) text += (text && ",") + toJson(item, depth);
    return `[${text}]`;
  }
  if (Symbol.toStringTag in container) {
    fail(`expected a list or a plain object, found ${describe(container)}`);
  }
  for (const [key, member] of Object.entries(container)) {
    if (member === undefined) continue;
    text += `${text && ","}${JSON.stringify(key)}:${toJson(member, depth)}`;
  }
  return `{${text}}`;
}
