// A call as the form and the URL hold it: text under keys such as `shape.x` and `attr.axis`.
import type { CallRequest } from "../engine/types.ts";

export type Fields = Readonly<Record<string, string | undefined>>;

/** The key prefix of each group of named values. */
export const VALUE_GROUPS = { attrs: "attr", args: "arg", tunables: "tunable" } as const;

const FIELD_KEY = /^(?:variant$|(?:shape|dtype|values|want|outshape|outdtype|attr|arg|tunable)\.)/;

export function onlyFields(entries: Fields): Fields {
  return Object.fromEntries(
    Object.entries(entries).filter(([key, text]) => FIELD_KEY.test(key) && text !== undefined),
  );
}

export class FieldError extends Error {
  readonly key: string;

  constructor(key: string, message: string) {
    super(message);
    this.key = key;
  }
}

export function valueText(value: unknown): string {
  // A string goes bare unless it would then read as something else.
  if (typeof value === "string" && value !== "" && parseValue("", value, true) === value)
    return value;
  if (Array.isArray(value)) return `[${value.map((item) => JSON.stringify(item)).join(", ")}]`;
  return typeof value === "number" ? String(value) : JSON.stringify(value);
}

/** JSON or a bare word, as for `--attr`. */
function parseValue(key: string, text: string, lenient = false): unknown {
  if (/^(?:NaN|-?Infinity)$/.test(text)) return Number(text);
  try {
    return JSON.parse(text);
  } catch {
    if (lenient || !/^[[{"]/.test(text)) return text;
    throw new FieldError(key, `${key.replace(".", " ")}: ${text} is not complete JSON`);
  }
}

export function shapeText(shape: readonly number[]): string {
  return shape.length > 0 ? shape.join(", ") : "[]";
}

function words(text: string, separators: RegExp): string[] {
  return text
    .replace(/^[[(]|[\])]$/g, "")
    .split(separators)
    .filter((word) => word !== "");
}

function parseShape(key: string, port: string, text: string): number[] {
  return words(text, /[\s,x×]+/).map((word) => {
    if (/^\d{1,15}$/.test(word)) return Number(word);
    throw new FieldError(key, `shape of ${port}: "${word}" is not a size. Write it like 8, 1000`);
  });
}

function parseElements(key: string, port: string, text: string): number[] {
  return words(text, /[\s,]+/).map((word) => {
    if (word === "NaN" || !Number.isNaN(Number(word))) return Number(word);
    throw new FieldError(key, `values of ${port}: "${word}" is not a number`);
  });
}

/** Throws FieldError. */
export function toRequest(fields: Fields): CallRequest {
  const text = (key: string): string => fields[key]?.trim() ?? "";
  const group = <T>(prefix: string, parse: (name: string, key: string) => T): Record<string, T> =>
    Object.fromEntries(
      Object.keys(fields)
        .filter((key) => key.startsWith(`${prefix}.`) && text(key) !== "")
        .map((key) => [key.slice(prefix.length + 1), parse(key.slice(prefix.length + 1), key)]),
    );
  const values = (prefix: string) => group(prefix, (_, key) => parseValue(key, text(key)));
  return {
    inputs: group("shape", (port, key) => {
      const elements = text(`values.${port}`);
      return {
        dtype: text(`dtype.${port}`),
        shape: parseShape(key, port, text(key)),
        ...(elements && { values: parseElements(`values.${port}`, port, elements) }),
      };
    }),
    outputs: group("want", (port) => {
      const [shape, dtype] = [text(`outshape.${port}`), text(`outdtype.${port}`)];
      return {
        ...(shape && { shape: parseShape(`outshape.${port}`, port, shape) }),
        ...(dtype && { dtype }),
      };
    }),
    attrs: values(VALUE_GROUPS.attrs),
    args: values(VALUE_GROUPS.args),
    tunables: values(VALUE_GROUPS.tunables),
    variant: text("variant"),
  };
}

export function toFields(request: CallRequest): Fields {
  const fields: Record<string, string> = {};
  for (const [port, { dtype, shape, values }] of Object.entries(request.inputs)) {
    fields[`shape.${port}`] = shapeText(shape);
    fields[`dtype.${port}`] = dtype;
    if (values) fields[`values.${port}`] = shapeText(values);
  }
  for (const [port, { dtype, shape }] of Object.entries(request.outputs)) {
    fields[`want.${port}`] = "1";
    if (shape) fields[`outshape.${port}`] = shapeText(shape);
    if (dtype) fields[`outdtype.${port}`] = dtype;
  }
  for (const group of ["attrs", "args", "tunables"] as const) {
    for (const [name, value] of Object.entries(request[group])) {
      fields[`${VALUE_GROUPS[group]}.${name}`] = valueText(value);
    }
  }
  return fields;
}
