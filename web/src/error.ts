/**
 * - `invalid_input`: a name, package or call is wrong, or beyond what the device can do.
 * - `shader`: a package's WGSL did not compile.
 * - `out_of_memory`: destroy tensors and try again.
 * - `device`: there is no WebGPU, or the device is lost.
 * - `network`: a download failed.
 */
export type ErrorKind = "invalid_input" | "shader" | "out_of_memory" | "device" | "network";

/** Every failure that wgk reports. The message names the place, then the cause. */
export class WgkError extends Error {
  override readonly name = "WgkError";
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

/** Reports bad input: the place, what was found, what was expected, then the way out. */
export function fail(message: string): never {
  throw new WgkError("invalid_input", message);
}

/** The same error, with "place: " before the message of one of wgk's own, unless it starts with that. */
export function atPlace(place: string, error: unknown): unknown {
  if (!(error instanceof WgkError) || error.message.startsWith(`${place}: `)) return error;
  return new WgkError(error.kind, `${place}: ${error.message}`, { cause: error.cause });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A short rendering of a caller's value, for a message. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 200));
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return `${/^[AEIO]/.test(type) ? "an" : "a"} ${type}`;
}
