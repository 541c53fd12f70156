// What `npm pack` makes, installed in a new project.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import { build, createServer } from "vite";

import { serveFolder, webRoot } from "../support/browser.ts";
import { context } from "./in_page.ts";

const root = fs.mkdtempSync(join(tmpdir(), "wgk-vite-"));
after(() => fs.rmSync(root, { recursive: true }));
const write = (name: string, text: string) => fs.writeFileSync(join(root, name), text);
const run = (program: string, ...words: string[]) =>
  execFileSync(program, words, { cwd: root, encoding: "utf8", stdio: "pipe" });

write("package.json", '{ "type": "module" }');
const tarball = run("npm", "pack", "--offline", "--silent", webRoot).trim();
run("npm", "install", "--offline", "--no-audit", `./${tarball}`);
const installed = join(root, "node_modules/wgk");

/** The `js` blocks of a page, as one script. The comment after each `console.log` is its output. */
function example(page: string) {
  const blocks = fs.readFileSync(page, "utf8").matchAll(/^```js\n(.*?)^```/gms);
  const script = Array.from(blocks, ([, block]) => block).join("");
  const printed = Array.from(script.matchAll(/^console\.log\(.*; \/\/ (.*)/gm), ([, line]) => line);
  assert.notDeepEqual(printed, []);
  return { script: `${script}\nconsole.log("done");`, printed };
}

// The manual's example runs in the page, and then the packed README's in a worker.
const manual = example(join(webRoot, "../docs/browser.md"));
const readme = example(join(installed, "README.md"));
write(
  "index.html",
  '<link rel="icon" href="data:,"><script type="module" src="/main.js"></script>',
);
write(
  "main.js",
  `${manual.script}\nnew Worker(new URL("./worker.js", import.meta.url), { type: "module" });`,
);
write("worker.js", readme.script);
const settings = { root, configFile: false, logLevel: "warn", worker: { format: "es" } } as const;

async function checkExamples(origin: string) {
  const page = await context.newPage();
  const [printed, requested] = [[], []];
  page.on("request", (request) => requested.push(request.url()));
  await new Promise((resolve, reject) => {
    page.on("pageerror", reject);
    page.on("console", (message) => {
      if (message.type() === "error") reject(new Error(message.text()));
      if (message.type() === "log") printed.push(message.text());
      if (printed.filter((line) => line === "done").length === 2) resolve();
    });
    page.goto(origin).catch(reject);
  });
  await page.close();

  assert.deepEqual(printed, [...manual.printed, "done", ...readme.printed, "done"]);
  const operators = requested.flatMap((url) => /ai\.onnx\.([A-Za-z]+)/.exec(url)?.[1] ?? []);
  const named = (manual.script + readme.script).matchAll(/getKernel\("(?:ai\.onnx\.)?(\w+)"/g);
  assert.deepEqual(new Set(operators), new Set(Array.from(named, ([, name]) => name)));
}

test("without its kernels, the package is at most 300 KB gzipped", (t) => {
  const files = fs.globSync(["dist/*.js", "embedded/*.js"], { cwd: installed });
  const sizes = files.map((file) => gzipSync(fs.readFileSync(join(installed, file))).length);
  const total = sizes.reduce((sum, size) => sum + size);

  t.diagnostic(`${total} bytes`);
  assert.ok(files.includes("embedded/planner.js") && files.includes("dist/index.js"));
  assert.ok(total <= 300_000, `${total} bytes`);
});

test(
  "under Vite's dev server, the examples run and load only their operators",
  { timeout: 120_000 },
  async (t) => {
    const server = await createServer({
      ...settings,
      server: { host: "127.0.0.1", port: 0, watch: null },
    });
    t.after(() => server.close());
    await server.listen();

    await checkExamples(server.resolvedUrls.local[0]);
  },
);

test(
  "after Vite's build, the examples run and load only their operators",
  { timeout: 120_000 },
  async (t) => {
    await build({ ...settings, build: { reportCompressedSize: false } });
    const server = await serveFolder(join(root, "dist"));
    t.after(() => server.close());

    await checkExamples(server.origin);
  },
);

test("the package's types are those that docs/compatibility.md promises", () => {
  write(
    "usage.ts",
    `import { getKernel, upload, WgkError } from "wgk";
    import type * as wgk from "wgk";

    export type Names = [
      wgk.Attribute, wgk.BufferInput, wgk.CallOptions, wgk.DType, wgk.DeviceOptions, wgk.Elements,
      wgk.ErrorKind, wgk.GpuTensor, wgk.HostInput, wgk.HostTensor, wgk.Input, wgk.Inputs, wgk.Kernel,
      wgk.LoadOptions, wgk.OutputSpec, wgk.Shape,
    ];
    declare const device: GPUDevice;
    const kernel = await getKernel("a/b", {
      version: 1, revision: "", trustRemoteCode: true, expectedOpId: "", endpoint: "", device,
    });
    const x = await upload({ data: new Float16Array(1), shape: [1] }, { device });
    const { y } = await kernel({ x, z: { buffer: x.buffer, shape: x.shape, dtype: x.storageDtype } }, {
      attrs: { pads: [1n] }, outputs: { y: {} }, args: {}, tunables: {}, variant: "", output: "gpu",
    });
    y.destroy();
    export const results: wgk.HostTensor[] = [await y.read(), (await kernel({ x })).y];
    export const kindOf = (error: WgkError): wgk.ErrorKind => error.kind;
    // @ts-expect-error A tensor on the GPU has no typed array.
    y.data;
    // @ts-expect-error No dtype has 64-bit floats.
    await kernel({ x: { data: new Float64Array(1), shape: [1] } });`,
  );
  const tsc = join(webRoot, "node_modules/typescript/bin/tsc");
  const flags = "--noEmit --strict --skipDefaultLibCheck --target esnext --module nodenext";

  assert.equal(run(process.execPath, tsc, ...flags.split(" "), "usage.ts"), "");
});
