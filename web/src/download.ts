import { messageOf, WgkError } from "./error.ts";
import { isCommit, type Repository } from "./repository.ts";
import type { Wasm } from "./wasm.ts";

// As in src/hub/metadata.h.
const maxMetadataBytes = 1 << 20;
const maxPackageBytes = 64 << 20;

const stallMilliseconds = 30_000;
const retryPauses = [250, 500, 1000, 2000];

/** No call reads these, and they are most of a published package. */
const unusedFiles = ["test.json", "bench.json"];

function networkError(message: string, cause?: unknown): WgkError {
  return new WgkError("network", message, { cause });
}

function describeRefusal({ status, headers }: Response): string {
  const advice = new Map([
    ["RevisionNotFound", "the repository has no such revision"],
    ["EntryNotFound", "that revision has no such file"],
  ]).get(headers.get("x-error-code") ?? "");
  const isMissing = [401, 403, 404].includes(status);
  const usual = isMissing ? "check the name and the revision, and that it is public" : "";
  return [`HTTP ${status}`, advice ?? usual].filter(Boolean).join("\n  ");
}

/** Fetches the files of one package, within one budget of bytes. */
class Downloader {
  commit: string | undefined;
  bytesLeft = maxMetadataBytes;
  readonly #repository: Repository;
  readonly #abort = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(repository: Repository) {
    this.#repository = repository;
  }

  async get(file: string, cache: RequestCache): Promise<Uint8Array<ArrayBuffer>> {
    const url = this.#repository.url(file, this.commit);
    try {
      const response = await this.#request(url, cache);
      if (response.redirected) this.#repository.checkRedirect(new URL(response.url));
      if (!response.ok)
        throw networkError(`${url.origin} refused ${file}: ${describeRefusal(response)}`);
      const commit = response.headers.get("x-repo-commit") ?? "";
      if (isCommit(commit)) this.commit ??= commit;
      return await this.#body(file, response);
    } catch (cause) {
      if (cause instanceof WgkError) throw cause;
      throw networkError(`cannot download ${file} from ${url.origin}: ${messageOf(cause)}`, cause);
    }
  }

  /** Ends the requests that are under way. */
  stop(reason?: Error): void {
    clearTimeout(this.#timer);
    this.#abort.abort(reason);
  }

  #noteProgress(): void {
    clearTimeout(this.#timer);
    if (this.#abort.signal.aborted) return;
    this.#timer = setTimeout(() => {
      this.stop(new Error(`nothing has arrived for ${stallMilliseconds / 1000} seconds`));
    }, stallMilliseconds);
  }

  async #request(url: URL, cache: RequestCache): Promise<Response> {
    for (let attempt = 0; ; attempt++) {
      this.#noteProgress();
      const response = await fetch(url, { cache, signal: this.#abort.signal });
      const pause = retryPauses[attempt];
      const isTransient = [408, 429].includes(response.status) || response.status >= 500;
      if (!isTransient || pause === undefined) return response;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  async #body(file: string, { body }: Response): Promise<Uint8Array<ArrayBuffer>> {
    const chunks: BlobPart[] = [];
    const reader = body?.getReader();
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      this.#noteProgress();
      this.bytesLeft -= chunk.value.length;
      if (this.bytesLeft < 0) {
        const limits = `${maxMetadataBytes >> 20} MiB for metadata.json and ${maxPackageBytes >> 20} MiB for the rest`;
        throw networkError(`${file} is too large; the limits are ${limits}`);
      }
      chunks.push(chunk.value);
    }
    return new Uint8Array(await new Blob(chunks).arrayBuffer());
  }
}

async function sha256(bytes: BufferSource): Promise<string> {
  return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.digest("SHA-256", bytes))));
}

/** The texts of metadata.json and of the files that it lists, each checked against its digest. */
export async function download(
  repository: Repository,
  planner: Wasm,
): Promise<Record<string, string>> {
  const downloader = new Downloader(repository);
  const decoder = new TextDecoder();
  const checkedText = async ({ name, sha256: digest }: { name: string; sha256: string }) => {
    // The browser's cache may hold the file as it was before the package changed.
    for (const cache of ["default", "reload"] as const) {
      const bytes = await downloader.get(name, cache);
      if ((await sha256(bytes)) === digest) return [name, decoder.decode(bytes)] as const;
    }
    const cause = "it was changed after packing or damaged on the way";
    throw networkError(`${name} does not match its digest in metadata.json\n  ${cause}`);
  };
  try {
    const metadata = decoder.decode(await downloader.get("metadata.json", "no-cache"));
    const listed = planner.call("listedFiles", metadata) as { name: string; sha256: string }[];
    downloader.bytesLeft = maxPackageBytes;
    const needed = listed.filter(({ name }) => !unusedFiles.includes(name));
    const files = Object.fromEntries(await Promise.all(needed.map(checkedText)));
    return { ...files, "metadata.json": metadata };
  } finally {
    downloader.stop();
  }
}
