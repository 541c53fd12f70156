// Where a package is downloaded from, and whether it may be.
import { describe, fail } from "./error.ts";

/** The one publisher whose packages run without `trustRemoteCode`, as in src/hub/hub_id.h. */
const trustedOwner = "webgpu-kernels";

export interface HubId {
  owner: string;
  name: string;
  revision: string;
}

/** Where a package's files are. */
export interface Repository {
  /** How messages name it. */
  label: string;
  /** `commit` is what the answer for metadata.json named, if it did. */
  url(file: string, commit?: string): URL;
  /** Throws unless files may come from `url`, to which a request has been redirected. */
  checkRedirect(url: URL): void;
}

function refuseUntrusted(subject: string): never {
  fail(
    `${subject}, and its shaders would run on your GPU\n  if you trust it, pass trustRemoteCode: true`,
  );
}

/** Undefined in Node. */
function ownLocation(): Location | undefined {
  return (globalThis as { location?: Location }).location;
}

function folderUrl(address: string): URL {
  let url: URL | undefined;
  try {
    url = new URL(address, ownLocation()?.href);
  } catch {
    // Reported below.
  }
  if (!url || !/^https?:$/.test(url.protocol))
    fail(`${describe(address)} is no http or https address`);
  url.pathname = url.pathname.replace(/\/*$/, "/");
  return url;
}

export function hubRepository(
  { owner, name, revision }: HubId,
  endpoint: string,
  isTrusted: boolean,
): Repository {
  const hub = folderUrl(endpoint);
  const requireTrust = (publisher: string, context = "") => {
    if (isTrusted || publisher === trustedOwner) return;
    refuseUntrusted(`${context}the publisher ${describe(publisher)} is not ${trustedOwner}`);
  };
  requireTrust(owner);
  return {
    label: `${owner}/${name}@${revision}`,
    url(file, commit = revision) {
      // A branch can move between two requests, but a commit that was asked for stands.
      const at = encodeURIComponent(isCommit(revision) ? revision : commit);
      return new URL(
        `kernels/${owner}/${name}/resolve/${at}/build/webgpu/${encodeURIComponent(file)}`,
        hub,
      );
    },
    // The Hub redirects a repository that changed hands, and trust does not move with it.
    checkRedirect({ href }) {
      const path = href.startsWith(hub.href) ? href.slice(hub.href.length) : "";
      const newOwner = /^(?:api\/resolve-cache\/)?kernels\/([^/]*)/.exec(path)?.[1];
      if (newOwner !== undefined) requireTrust(newOwner, "the repository has moved: ");
    },
  };
}

/** The page's own origin is trusted, as its scripts are. */
export function copiedRepository(address: string, isTrusted: boolean): Repository {
  const root = folderUrl(address);
  const requireTrust = ({ origin }: URL) => {
    if (isTrusted || origin === ownLocation()?.origin) return;
    refuseUntrusted(`the package is on ${origin}, which is not this page's origin`);
  };
  requireTrust(root);
  return {
    label: root.origin + root.pathname.slice(0, -1),
    url: (file) => new URL(`build/webgpu/${encodeURIComponent(file)}${root.search}`, root),
    checkRedirect: requireTrust,
  };
}

export function isCommit(text: string): boolean {
  return /^[0-9a-f]{40}$/.test(text);
}
