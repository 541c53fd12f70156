import { type OutputUnit, type Schema, Validator } from "@cfworker/json-schema";

import schema from "../../../../schemas/bench-results.schema.json";
import { messageOf } from "../../../src/error.ts";
import { formatBytes } from "../format.ts";
import { type BenchCase, RESULT_VERSION, type ResultFile } from "./result_file.ts";

/** Thousands of cases, and several times a run of all the built-in ones. */
const MOST_BYTES = 4 << 20;
const MOST_CHARACTERS = 2000;

/** Throws an Error that names the file and the field. */
export async function readResultFile(file: File): Promise<ResultFile> {
  try {
    if (file.size > MOST_BYTES) {
      throw new Error(`is ${formatBytes(file.size)}, and the limit is ${formatBytes(MOST_BYTES)}`);
    }
    const { version, adapter, cases } = validate(parse(new Uint8Array(await file.arrayBuffer())));
    const { name, vendor, driver, backend, type } = adapter;
    return {
      version,
      adapter: {
        name: clip(name),
        vendor: clip(vendor),
        driver: clip(driver),
        backend: clip(backend),
        type: clip(type),
      },
      cases: cases.map(knownMembers),
    };
  } catch (cause) {
    throw new Error(`${file.name}: ${clip(messageOf(cause))}`, { cause });
  }
}

function parse(bytes: Uint8Array): unknown {
  // Windows PowerShell writes UTF-16 for `wgk bench --json > file`.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  try {
    return JSON.parse(new TextDecoder(encoding).decode(bytes), refuseInfinity);
  } catch (cause) {
    if (cause instanceof RangeError) throw new Error("is nested too deeply", { cause });
    throw cause instanceof SyntaxError ? new Error(`is not JSON: ${cause.message}`) : cause;
  }
}

function refuseInfinity(key: string, value: unknown): unknown {
  if (value === Infinity || value === -Infinity) throw new Error(`${key}: the number is too large`);
  return value;
}

function validate(json: unknown): ResultFile {
  // First, since any other complaint about a newer format would mislead.
  const version = (json as { version?: unknown } | null)?.version;
  if (typeof version === "number" && version !== RESULT_VERSION) {
    throw new Error(
      `version: is ${version}, but this page reads results of version ${RESULT_VERSION}`,
    );
  }
  const { errors } = new Validator(schema as Schema, "7").validate(json);
  const cause = errors.find(({ keyword }) => !WRAPPERS.has(keyword)) ?? errors[0];
  if (cause) throw new Error(describe(cause));
  return json as ResultFile;
}

/** Keywords whose errors only point to a deeper one. */
const WRAPPERS = new Set(["properties", "additionalProperties", "items", "$ref"]);

function describe({ instanceLocation, keyword, error }: OutputUnit): string {
  const missing = keyword === "required" ? /"(.*)"/.exec(error)?.[1] : undefined;
  const path = [...decodeURI(instanceLocation).split("/").slice(1), ...(missing ? [missing] : [])]
    .map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`))
    .join("")
    .replace(/^\./, "");
  return missing
    ? `${path}: is missing. Is this a file that wgk bench wrote?`
    : `${path || "the top level"}: ${error.replace(/^Instance /, "")}`;
}

/** Leaves the rest behind: it may be of any size and depth. */
function knownMembers(item: BenchCase): BenchCase {
  const { status, kernel_us, spread, floor_us, bytes } = item;
  return {
    ...{ status, kernel_us, spread, floor_us, bytes },
    op: clip(item.op),
    name: clip(item.name),
    detail: item.detail && clip(item.detail),
    variant: item.variant && clip(item.variant),
    metrics: item.metrics.map(({ type, per_call }) => ({ type, per_call })),
    inputs: Object.fromEntries(
      Object.entries(item.inputs).map(([port, { dtype, shape }]) => [port, { dtype, shape }]),
    ),
  };
}

function clip(text: string): string {
  return text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
}
