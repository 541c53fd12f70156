import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { serveFolder, webRoot } from "../support/browser.ts";
import { openPage, page } from "./in_page.ts";
import { commit, hub, onePass, published } from "./mock_hub.ts";

const times = (factor: number) => onePass(`y[i] = x[i] * ${factor};`);

/** What the kernel makes of 1, or its error. */
function load(id: string, options: object = {}, where = page) {
  return where.evaluate(
    async ([id, options]) => {
      const result = wgk.getKernel(id, options).then((op) => op({ x: f32([1]) }));
      return result.then(
        ({ y }) => y.data[0],
        () => failure(result),
      );
    },
    [id, { endpoint: hub.endpoint, ...options }],
  );
}

test("a version is a branch, whose files are fetched at its commit", async () => {
  const files = published({ ...times(2), "test.json": "{}" });
  const id = hub.publish("webgpu-kernels/ai.onnx.Neg", files, "v2");
  hub.requests.length = 0;

  assert.equal(await load(id, { version: 2, expectedOpId: "my.Op" }), 2);
  assert.deepEqual(hub.requests.map((url) => url.split("/resolve/")[1]).sort(), [
    `${commit}/build/webgpu/manifest.json`,
    `${commit}/build/webgpu/op.wgsl.jinja`,
    "v2/build/webgpu/metadata.json",
  ]);
  assert.match(await load(id), /^network .*HTTP 404\n {2}the repository has no such revision/);
});

test("a revision is a commit or a ref, and is checked before it becomes a path", async () => {
  const id = hub.publish("webgpu-kernels/revisions", times(3), "refs/pr/3");

  assert.equal(await load(id, { revision: commit }), 3);
  assert.equal(await load(`${id}@refs/pr/3`), 3);
  assert.match(await load(id, { revision: "../x" }), /^invalid_input .*is not a revision/);
  assert.match(await load(id, { revision: commit, version: 1 }), /give only one of them/);
  assert.match(await load(id, { version: 1.5 }), /version is 1.5, expected a whole number/);
  assert.match(await load("a/b/c"), /a Hub id has the form owner\/name/);
});

test("another publisher needs trust, and is not contacted without it", async () => {
  const id = hub.publish("someone/my.Op", times(4));
  hub.requests.length = 0;

  assert.match(
    await load(id),
    /^invalid_input .*"someone" is not webgpu-kernels.*\n.*trustRemoteCode/,
  );
  assert.deepEqual(hub.requests, []);
  assert.equal(await load(id, { trustRemoteCode: true }), 4);
});

test("trust does not follow a repository to another owner", async () => {
  hub.publish("heir/moved", times(5));
  hub.handlers.set("webgpu-kernels/moved", (response, path) =>
    response.writeHead(307, { location: path.replace("webgpu-kernels", "heir") }).end(),
  );

  assert.match(await load("webgpu-kernels/moved"), /has moved: the publisher "heir"/);
  assert.equal(await load("webgpu-kernels/moved", { trustRemoteCode: true }), 5);
});

test("a package that is damaged, unlisted or too large is refused", async () => {
  const good = times(1);
  const broken: [object, RegExp][] = [
    [{ "op.wgsl.jinja": "changed" }, /^network .*op.wgsl.jinja does not match its digest/],
    [{ "op.wgsl.jinja": undefined }, /^network .*refused op.wgsl.jinja: HTTP 404/],
    [published({ "manifest.json": good["manifest.json"] }), /op.wgsl.jinja: no such template/],
    [published({ "manifest.json": "{" }), /manifest.json: line 1, column 1: invalid JSON/],
    [published({ "manifest.json": "{}", "../x": "" }), /"..\/x" is not a plain file name/],
    [{ "metadata.json": "<html>" }, /metadata.json: line 1, column 1: invalid JSON/],
    [{ "metadata.json": " ".repeat(2 ** 20 + 1) }, /^network .*metadata.json is too large/],
  ];

  for (const [index, [changes, expected]] of broken.entries()) {
    assert.match(
      await load(hub.publish(`webgpu-kernels/bad${index}`, { ...good, ...changes })),
      expected,
    );
  }
});

test("a busy Hub is asked again, and a broken connection is reported", async () => {
  let refusals = 1;
  hub.handlers.set(
    "webgpu-kernels/busy",
    (response) => refusals-- > 0 && response.writeHead(503).end(),
  );
  hub.handlers.set("webgpu-kernels/down", (response) => response.destroy());

  assert.equal(await load(hub.publish("webgpu-kernels/busy", times(6))), 6);
  assert.match(
    await load("webgpu-kernels/down"),
    /^network .*cannot download metadata.json from http/,
  );
});

test("a published output with only a rank takes its shape from the built-in of that id", async () => {
  const outputs = { y: { dtype: "float32", rank: 1 } };
  const id = hub.publish(
    "webgpu-kernels/ranked",
    onePass("y[i] = 7;", { domain: "ai.onnx", name: "Neg", outputs }),
  );

  assert.equal(await load(id), 7);
});

test("what `wgk pack` writes loads by address, and needs trust on another origin", async () => {
  const folder = mkdtempSync(join(tmpdir(), "wgk-pack-"));
  after(() => rmSync(folder, { recursive: true }));
  const binary = process.env.WGK_BINARY ?? join(webRoot, "../build/bin/wgk");
  execFileSync(binary, ["pack", "Neg", "--output", join(folder, "neg")], { stdio: "pipe" });
  const server = await serveFolder(folder);
  after(() => server.close());
  const address = `${server.origin}/neg`;
  const onThatOrigin = await openPage(server.origin);

  assert.equal(await load("/neg/", {}, onThatOrigin), -1);
  assert.match(await load(address, { version: 1 }), /is not this page's origin/);
  assert.equal(await load(address, { version: 1, trustRemoteCode: true }), -1);
  assert.match(await load("data:text/plain,x"), /is no http or https address/);
});
