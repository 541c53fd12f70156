import { type ErrorKind, messageOf, WgkError } from "./error.ts";
import { toJson } from "./json.ts";

/** Bytes in a module's memory, from `to_region` in web/planner/commands.h. */
export interface Region {
  address: number;
  size: number;
}

/** web/planner/exports.cpp */
interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  wgk_message(size: number): number;
  wgk_answer(): number;
}

type Reply = { kind: ErrorKind; message: string } | { kind?: undefined; result?: unknown };

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** The C library can ask for files, clocks and the environment. A module is given none. */
function importsFor(module: WebAssembly.Module, onGrowth: () => void): WebAssembly.Imports {
  const notSupported = 52; // WASI's ENOSYS
  const imports: WebAssembly.Imports = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    (imports[group] ??= {})[name] =
      name === "emscripten_notify_memory_growth" ? onGrowth : () => notSupported;
  }
  return imports;
}

/** The allocator grows the memory by just what it needs, and each step may collect garbage. */
function growAhead(memory: WebAssembly.Memory): void {
  const pageSize = 64 << 10;
  try {
    memory.grow(Math.ceil(memory.buffer.byteLength / pageSize / 4));
  } catch {
    // What is needed now is there.
  }
}

/** One of wgk's WebAssembly modules, whose commands take and give JSON. */
export class Wasm {
  readonly #exports: Exports;

  /** `packed` is the module, gzipped and in base64: as text, it passes through any bundler. */
  static async load(packed: string): Promise<Wasm> {
    try {
      const gzipped = atob(packed);
      const bytes = new Uint8Array(gzipped.length);
      for (let index = 0; index < bytes.length; index++) bytes[index] = gzipped.charCodeAt(index);
      const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
      const module = await WebAssembly.compile(await new Response(stream).arrayBuffer());
      const imports = importsFor(module, () => {
        growAhead(wasm.#exports.memory);
      });
      const wasm: Wasm = new Wasm(await WebAssembly.instantiate(module, imports));
      return wasm;
    } catch (cause) {
      const advice = "a Content-Security-Policy must allow 'wasm-unsafe-eval'";
      const message = `cannot start WebAssembly: ${messageOf(cause)}\n  ${advice}`;
      throw new WgkError("device", message, { cause });
    }
  }

  private constructor(instance: WebAssembly.Instance) {
    this.#exports = instance.exports as unknown as Exports;
    this.#exports._initialize();
  }

  /** Throws the command's error as a WgkError. */
  call(command: string, parameters: unknown = {}): unknown {
    const request = encoder.encode(`${command} ${toJson(parameters)}`);
    this.#message(request.length).set(request);
    const reply = JSON.parse(decoder.decode(this.#message(this.#exports.wgk_answer()))) as Reply;
    if (reply.kind) throw new WgkError(reply.kind, reply.message);
    return reply.result;
  }

  /** A view that is valid until the next call, which may move the memory. */
  bytes({ address, size }: Region): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.#exports.memory.buffer, address, size);
  }

  #message(size: number): Uint8Array {
    // WebAssembly's integers arrive as signed.
    return this.bytes({ address: this.#exports.wgk_message(size) >>> 0, size });
  }
}
