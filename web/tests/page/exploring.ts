import assert from "node:assert/strict";
import { test } from "node:test";

import { listen } from "../support/browser.ts";
import { fitsTheScreen, follow, revisit, runningFirst, shows, visit, wgk } from "./site.ts";

const withoutWebGpu = runningFirst("delete WorkerNavigator.prototype.gpu");

test("an edited call is explained as native wgk does it, and lives in the URL", async (t) => {
  const page = await visit(t, "");
  await shows(page.getByRole("status"), `${wgk("list").operators.length} operators`);
  await page.keyboard.press("/");
  await page.keyboard.type("logsoft");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("heading"), "ai.onnx.LogSoftmax");
  assert.equal(await page.getByLabel("Plan for").inputValue(), "this");

  await page.getByLabel("Shape of x").fill("8, ten");
  await shows(page.getByRole("alert"), 'shape of x: "ten" is not a size');
  assert.equal(await page.getByLabel("Shape of x").getAttribute("aria-invalid"), "true");
  await page.getByLabel("Shape of x").fill("4096x3x5");
  await page.getByRole("textbox", { name: "axis" }).fill("7");
  await shows(page.getByRole("alert"), /axis is 7/);

  await page.getByRole("textbox", { name: "axis" }).fill("0");
  await page.getByLabel("Dtype of x").selectOption("float16");
  await page.getByLabel("Plan for").selectOption("no-subgroups");
  await page.waitForURL(/no-subgroups/);
  await page.reload();

  const call = "--input x=random:4096x3x5:float16 --attr axis=0 --simulate no-subgroups --wgsl";
  const native = wgk("explain", "LogSoftmax", ...call.split(" "));
  await shows(page.getByRole("heading"), `Runs ${native.variant} in`);
  const verdicts = await page
    .getByRole("list", { name: "Variants" })
    .locator("li")
    .allTextContents();
  assert.equal(verdicts.length, native.variants.length);
  for (const [index, { id, standing, reason }] of native.variants.entries()) {
    assert.ok(verdicts[index].startsWith(standing + id) && verdicts[index].endsWith(reason));
  }
  const listing = page.getByRole("region", { name: "WGSL of pass" }).first().locator("code");
  assert.equal(await listing.textContent(), native.passes[0].wgsl.trimEnd());

  await page.getByRole("button", { name: "Undo all changes" }).click();
  await page.waitForURL((url) => !url.hash.includes("shape.x"));
});

test("a phone without WebGPU can browse and plan, and is told why it cannot run", async (t) => {
  const markup = "<img src=x onerror=alert(1)><b id=injected>";
  const page = await visit(t, "", {
    viewport: { width: 360, height: 700 },
    patch: (script) => withoutWebGpu(script).replace("max(x, 0).", markup),
  });
  await page.getByRole("searchbox").fill("relu");
  await fitsTheScreen(page);
  await page.keyboard.press("Enter");
  await shows(page.getByRole("heading"), /Runs \w+ in 1 pass/);
  await shows(page.locator(":focus"), "ai.onnx.Relu");
  await shows(page.getByRole("article"), markup);
  assert.equal(await page.locator("img, #injected").count(), 0);
  await fitsTheScreen(page);

  await page.getByRole("link", { name: "Test", exact: true }).click();
  await shows(page.getByRole("alert"), "WebGPU is not available");
  assert.ok(await page.getByRole("button", { name: "Run tests" }).isDisabled());
  await fitsTheScreen(page);

  for (const [fragment, message] of [
    ["op=Nothing", "There is no operator Nothing"],
    ["op=ai.onnx.Relu&case=test/gone", "ai.onnx.Relu has no case test/gone"],
    ["op=ai.onnx.Relu&device=this", "WebGPU is not available"],
  ]) {
    await follow(page, fragment);
    await shows(page.getByRole("alert"), message);
  }
});

test("neither the page nor its worker can reach another server", async (t) => {
  let requests = 0;
  const other = await listen((_, response) => response.end(String(++requests)));
  t.after(() => other.close());
  const page = await revisit(t, "");
  const send = (url: string) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "sent",
      () => "refused",
    );
  assert.equal(await page.evaluate(send, other.origin), "refused");
  assert.equal(await page.workers()[0].evaluate(send, other.origin), "refused");
  assert.equal(requests, 0);
});
