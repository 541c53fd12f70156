import assert from "node:assert/strict";
import { test } from "node:test";

import { shows, visit, wgk } from "./site.ts";

const native = wgk("bench", "LayerNormalization", "--case", "one_token");

/** The native file, with a changed copy of its case for each of `changes`. */
function results(...changes: object[]) {
  return {
    ...native,
    cases: changes.map((change) => ({ ...native.cases[0], spread: 0.01, ...change })),
  };
}

function file(name: string, contents: unknown) {
  const text = typeof contents === "string" ? contents : JSON.stringify(contents);
  const buffer = Buffer.isBuffer(contents) ? contents : Buffer.from(text);
  return { name, mimeType: "application/json", buffer };
}

test("files that are picked or dropped are compared case by case", async (t) => {
  const before = results(
    ...["gain", "noise", "loss", "reshaped", "wrong", "gone"].map((name) => ({
      name,
      kernel_us: 8,
    })),
  );
  const after = results(
    { name: "gain", kernel_us: 1 },
    { name: "noise", kernel_us: 8.3 },
    { name: "loss", kernel_us: 16 },
    { name: "reshaped", kernel_us: 1, inputs: {} },
    { name: "wrong", kernel_us: 1, status: "failed", detail: "y differs" },
  );
  const page = await visit(t, "view=compare");
  const choosing = page.waitForEvent("filechooser");
  await page.getByLabel("Choose files").press("Enter");
  const utf16 = Buffer.from(`\uFEFF${JSON.stringify(before)}`, "utf16le");
  await (await choosing).setFiles(file("before.json", utf16));
  await shows(page.getByRole("status"), "1 run");

  await page.getByRole("link", { name: "Operators" }).click();
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "after.json"));
    return transfer;
  }, JSON.stringify(after));
  await page.dispatchEvent("main", "drop", { dataTransfer });

  for (const [name, text] of Object.entries({
    gain: "8× faster",
    noise: "same",
    loss: "2× slower",
    reshaped: "other inputs",
    wrong: "failed y differs",
    gone: "not run",
  })) {
    await shows(page.getByRole("row", { name }), text);
  }
  // The cube root of 8 × (8 / 8.3) × 0.5.
  await shows(page.getByRole("listitem"), "1.57× the baseline's speed, as a geometric mean of 3");
  assert.equal(await page.getByRole("img", { name: "GB/s" }).locator(".dot").count(), 6 + 4);

  await page.getByLabel("Order").selectOption("losses");
  await shows(page.getByRole("row").nth(1), "loss");
  await page.getByRole("button", { name: "Use as baseline: after.json" }).click();
  await shows(page.getByRole("row").nth(1), "8× slower");
  await page.getByRole("button", { name: "Remove before.json" }).click();
  await shows(page.getByRole("status"), "1 run");
});

test("a bad file is refused by name and field, and a file's text stays text", async (t) => {
  const page = await visit(t, "view=compare");
  const refused = [
    ["cut.json", JSON.stringify(native).slice(0, 99), "is not JSON"],
    ["empty.json", "", "is not JSON"],
    ["list.json", [], "the top level: "],
    ["huge.json", " ".repeat(5 << 20), "is 5 MiB, and the limit is 4 MiB"],
    ["deep.json", "[".repeat(1e5) + "]".repeat(1e5), "is nested too deeply"],
    ["newer.json", { version: 2 }, "version: is 2, but this page reads results of version 1"],
    ["tests.json", results({ kernel_us: undefined }), "cases[0].kernel_us: is missing"],
    ["text.json", results({}, { kernel_us: "3" }), "cases[1].kernel_us: "],
    ["negative.json", results({ floor_us: -1 }), "cases[0].floor_us: "],
    [
      "shape.json",
      results({ inputs: { x: { dtype: "", shape: [1.5] } } }),
      "cases[0].inputs.x.shape[0]: ",
    ],
    [
      "infinite.json",
      JSON.stringify(results({ spread: 77 })).replace(":77,", ":1e999,"),
      "spread: ",
    ],
  ] as const;
  const markup = "</td><img src=x onerror=alert(1)><b id=injected>";
  const marked = {
    ...results({ op: markup, name: markup, variant: markup }, { status: "failed", detail: markup }),
    adapter: { ...native.adapter, name: markup, driver: markup },
  };
  await page
    .getByLabel("Choose files")
    .setInputFiles([
      ...refused.map(([name, contents]) => file(name, contents)),
      file("<img>.json", marked),
    ]);

  for (const [name, , message] of refused)
    await shows(page.getByRole("alert"), `${name}: ${message}`);
  await shows(page.getByRole("status"), "1 run");
  await page.locator(".dot").hover();
  for (const selector of ["figcaption", ".runs", ".case", ".result", ".detail"]) {
    await shows(page.locator(selector), markup);
  }
  assert.equal(await page.locator("img, #injected").count(), 0);
});
