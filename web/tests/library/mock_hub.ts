// A Hub on loopback, and small packages to put on it.
import { createHash } from "node:crypto";
import type { ServerResponse } from "node:http";
import { after } from "node:test";

import { listen } from "../support/browser.ts";

export type Files = Record<string, string>;

/** `files` with a metadata.json that lists them. */
export function published(files: Files): Files {
  const listed = Object.entries(files).filter(([name]) => name !== "metadata.json");
  const digests = listed.map(([name, text]) => [
    name,
    createHash("sha256").update(text).digest("base64"),
  ]);
  const digest = { algorithm: "sha256", files: Object.fromEntries(digests) };
  return { ...files, "metadata.json": JSON.stringify({ digest }) };
}

const floats = {
  inputs: { x: { dtype: "float32" } },
  outputs: { y: { dtype: "float32", shape: "shapes.x" } },
};

/** One pass that binds every port and scratch, and runs `body` for each element `i` of x. */
export function onePass(body: string, members: object = {}, variantMembers: object = {}): Files {
  const manifest = { domain: "my", name: "Op", ...floats, ...members };
  const scratch = (variantMembers.intermediates ?? []).map(({ id }) => id);
  const bindings = [...Object.keys({ ...manifest.inputs, ...manifest.outputs }), ...scratch];
  const pass = { shader: "op.wgsl.jinja", bindings, dispatch: { x: "numel(shapes.x)" } };
  return published({
    "manifest.json": JSON.stringify({
      ...manifest,
      variants: [{ ...variantMembers, passes: [pass] }],
    }),
    "op.wgsl.jinja": `{{ env.wgsl.resourceDeclarations }}
@compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
  let i = id.x;
  ${body}
}`,
  });
}

export const commit = "0123456789abcdef0123456789abcdef01234567";

async function startHub() {
  /** By "owner/name@revision". */
  const repositories = new Map<string, Files>();
  /** By "owner/name". One that returns true has answered the request itself. */
  const handlers = new Map<string, (response: ServerResponse, path: string) => unknown>();
  const requests: string[] = [];

  const server = await listen(({ url = "" }, response) => {
    requests.push(url);
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-expose-headers", "x-repo-commit, x-error-code");
    const parts = /^\/kernels\/([^/]+\/[^/]+)\/resolve\/([^/]+)\/build\/webgpu\/(.+)$/.exec(url);
    const [, name = "", revision = "", file = ""] = parts ?? [];
    if (handlers.get(name)?.(response, url)) return;
    const files = repositories.get(`${name}@${decodeURIComponent(revision)}`);
    if (files?.[file] !== undefined) {
      response.writeHead(200, { "x-repo-commit": commit }).end(files[file]);
    } else {
      response
        .writeHead(404, { "x-error-code": files ? "EntryNotFound" : "RevisionNotFound" })
        .end();
    }
  });
  after(() => server.close());

  return {
    endpoint: server.origin,
    handlers,
    requests,
    /** Gives the repository's name. */
    publish(name: string, files: Files, branch = "v1"): string {
      for (const revision of [branch, commit]) repositories.set(`${name}@${revision}`, files);
      return name;
    },
  };
}

export const hub = await startHub();
