import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Validator } from "@cfworker/json-schema";
import type { Page } from "playwright-core";

import { webRoot } from "../support/browser.ts";
import { fitsTheScreen, folder, revisit, runningFirst, shows, visit, wgk } from "./site.ts";

const schemaFile = join(webRoot, "../schemas/bench-results.schema.json");
const validator = new Validator(JSON.parse(readFileSync(schemaFile, "utf8")), "7");
const smallBench = "view=bench&run=ai.onnx.LayerNormalization&name=one_token";

async function run(page: Page, outcome: string | RegExp): Promise<void> {
  await page.getByRole("button", { name: /^Run/ }).press("Enter");
  await shows(page.getByRole("status"), outcome);
}

async function download(page: Page) {
  const started = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download JSON" }).click();
  const path = join(folder, "downloaded.json");
  await (await started).saveAs(path);
  const json = JSON.parse(readFileSync(path, "utf8"));
  assert.deepEqual(validator.validate(json).errors, []);
  return { path, json };
}

test("tests run, and a case that the device cannot take says why", async (t) => {
  const page = await revisit(t, "view=test&run=ai.onnx.Relu&name=nothing");
  await run(page, "Stopped");
  await shows(page.getByRole("alert"), 'ai.onnx.Relu has no test case with "nothing" in its name');
  await page.getByLabel("Case name contains").clear();
  await run(page, "Finished: 1 passed, 1 skipped");
  await shows(page.getByRole("row", { name: "float16_of_odd_length" }), "lacks shader-f16");
});

test("a benchmark's download is what native wgk writes, and serves it as a baseline", async (t) => {
  const page = await visit(t, smallBench, { viewport: { width: 360, height: 700 } });
  await shows(page.getByRole("main"), "Times come from the GPU's timestamps");
  await run(page, "Finished: 1 passed");
  assert.equal(await page.getByRole("img", { name: "GB/s" }).locator(".dot").count(), 1);
  await fitsTheScreen(page);

  const { path, json } = await download(page);
  const native = wgk("bench", "LayerNormalization", "--case", "one_token", "--compare", path);
  const [{ change, earlier_kernel_us, ...theirs }] = native.cases;
  const [ours] = json.cases;
  assert.ok(ours.kernel_us > 0 && ours.floor_us > 0);
  assert.equal(earlier_kernel_us, ours.kernel_us);
  assert.deepEqual(Object.keys(ours), Object.keys(theirs));
  for (const key of ["op", "name", "file", "correct", "bytes", "attrs", "inputs", "outputs"]) {
    assert.deepEqual(ours[key], theirs[key], key);
  }

  await page.getByRole("button", { name: "Add to comparison" }).click();
  const buffer = Buffer.from(JSON.stringify(native));
  await page
    .getByLabel("Choose files")
    .setInputFiles({ name: "native.json", mimeType: "", buffer });
  await shows(page.getByRole("listitem"), native.adapter.name);
  await shows(page.getByRole("row", { name: "one_token" }), change);
  await fitsTheScreen(page);
});

/**
 * A GPU on which a timed dispatch takes 7 µs, but 1 µs on the tensors of the one before, and six
 * times as long once its clocks have dropped. They drop at any other work, and a busy kernel of
 * 1,024 workgroups raises them.
 */
const modelGpu = runningFirst(`
  Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
  const wrap = ({ prototype }, name, wrapper) => {
    const real = prototype[name];
    prototype[name] = function (...given) { return wrapper(() => real.apply(this, given), ...given); };
  };
  let isTimed, isSlow, group, previous, nanoseconds;
  wrap(GPUCommandEncoder, "beginComputePass", (real, options) => {
    isTimed = Boolean(options?.timestampWrites);
    isSlow ||= !isTimed;
    nanoseconds = 0;
    return real();
  });
  wrap(GPUComputePassEncoder, "setBindGroup", (real, _, given) => {
    [previous, group] = [group, given];
    if (!isTimed) real();
  });
  wrap(GPUComputePassEncoder, "dispatchWorkgroups", (real, workgroups) => {
    if (!isTimed) return real();
    isSlow &&= workgroups !== 1024;
    nanoseconds += (group === previous ? 1000 : 7000) * (isSlow ? 6 : 1);
  });
  wrap(GPUBuffer, "getMappedRange", (real) =>
    isTimed ? BigInt64Array.of(5n, 5n + BigInt(nanoseconds)).buffer : real());`);

test("calls are timed on tensors that rotate, once the GPU's clocks are up", async (t) => {
  const page = await revisit(t, smallBench, modelGpu);
  await run(page, "Finished: 1 passed");
  const [{ kernel_us, spread, floor_us, efficiency }] = (await download(page)).json.cases;
  assert.deepEqual([kernel_us, spread, floor_us, efficiency], [7, 0, 7, 1]);
});

test("timestamps that stand still give an error, not a time", async (t) => {
  const page = await revisit(t, smallBench, (script) =>
    modelGpu(script).replace("5n + BigInt(nanoseconds)", "5n"),
  );
  await run(page, "Stopped after 0 of 1");
  await shows(page.getByRole("alert"), "timestamps do not advance");
});

test("without timestamps the host's clock stands in, and both page and file say so", async (t) => {
  const patch = runningFirst(
    `Object.defineProperty(GPUAdapter.prototype, "features", { value: new Set() })`,
  );
  const page = await visit(t, "view=bench&run=ai.onnx.NonZero&name=attention_mask", { patch });
  await shows(page.getByRole("main"), "offers no GPU timestamps");
  await run(page, "Finished: 1 passed");
  const { json } = await download(page);
  assert.match(json.adapter.driver, /host's clock/);
  assert.ok(json.cases[0].kernel_us > 0);
});

test("a case with a wrong output has no time", async (t) => {
  const patch = runningFirst("GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {}");
  const page = await revisit(t, smallBench, patch);
  await run(page, "Finished: 1 failed");
  const [{ correct, kernel_us, floor_us }] = (await download(page)).json.cases;
  assert.deepEqual([correct, kernel_us, floor_us], [false, null, null]);
});

test("a device that is lost while it is timed stops the run", async (t) => {
  const patch = runningFirst(`
    const create = GPUDevice.prototype.createCommandEncoder;
    let count = 0;
    GPUDevice.prototype.createCommandEncoder = function () {
      if (++count === 4) this.destroy();
      return create.call(this);
    }`);
  const page = await revisit(t, smallBench, patch);
  await run(page, "Stopped after 0 of 1");
  await shows(page.getByRole("alert"), "The GPU device was lost");
});

test("the page answers while a case is stuck, and Cancel ends its worker", async (t) => {
  const patch = runningFirst("GPUBuffer.prototype.mapAsync = () => { for (;;); }");
  const page = await revisit(t, "view=test&run=ai.onnx.Relu", patch);
  await run(page, "Running 2 cases");
  await shows(page.getByRole("main"), "1 of 2: Relu known_values");
  await page.getByRole("link", { name: "Benchmarks" }).click();
  await shows(page.getByRole("main"), "The tests are using the GPU");
  await page.getByRole("link", { name: "Operators" }).click();
  await shows(page.getByRole("heading"), "Runs");

  await page.getByRole("link", { name: "Tests" }).click();
  const ended = new Promise((resolve) => page.workers().at(-1)?.once("close", resolve));
  await page.getByRole("button", { name: "Cancel" }).press("Enter");
  await shows(page.getByRole("status"), "Cancelled after 0 of 2");
  await ended;
});
