// Every variant of every built-in package compiles under Chromium's WGSL compiler.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { operators } from "../../embedded/catalogue.js";
import { compileAll } from "./compile.ts";
import { withPage } from "./in-chromium.ts";
import { withDawn } from "./on-dawn.ts";
import { isFullRun, nativeProgram } from "./settings.ts";

/** A line from tests/web/render_shaders.cpp. */
interface Rendered {
  op: string;
  variants: string[];
  shaders: { file: string; request: string; variants: string[]; wgsl: string }[];
}

const packages: Rendered[] = execFileSync(
  nativeProgram("render_shaders"),
  isFullRun ? ["--full"] : [],
  { encoding: "utf8", maxBuffer: 1 << 29 },
)
  .trimEnd()
  .split("\n")
  .map((line) => JSON.parse(line));

/** Where each distinct text comes from. */
const sources = new Map(
  packages.flatMap(({ op, shaders }) => {
    return shaders.map(({ file, request, variants, wgsl }) => {
      return [wgsl, `${file} (${op} ${variants.join(", ")}: ${request})`];
    });
  }),
);

/** Each takes the shaders whose extensions those before it lack. */
const compilers = [
  {
    name: "Chromium",
    extensions: ["subgroups"],
    compile: (texts: string[]) =>
      withPage((page) =>
        page.evaluate(async (texts) => {
          const { openDevice } = await import(`${location.origin}/src/device.ts`);
          const { compileAll } = await import(`${location.origin}/tests/proof/compile.ts`);
          return compileAll(await openDevice(), JSON.parse(texts));
        }, JSON.stringify(texts)),
      ),
  },
  {
    name: "Dawn",
    extensions: ["subgroups", "f16"],
    compile: (texts: string[]) => withDawn("standard", (device) => compileAll(device, texts)),
  },
  {
    name: "Dawn with experimental features",
    extensions: ["subgroups", "f16", "chromium_experimental_subgroup_matrix"],
    compile: (texts: string[]) => withDawn("experimental", (device) => compileAll(device, texts)),
  },
];

function compilerOf(wgsl: string) {
  const directives = [...wgsl.matchAll(/^\s*enable\s([^;]*);/gm)];
  const enabled = directives.flatMap(([, names]) => names.split(",").map((name) => name.trim()));
  return compilers.find(({ extensions }) => enabled.every((name) => extensions.includes(name)));
}

/** Only some invocations reach the barrier. wgpu's compiler lets that pass. */
const divergentBarrier = `
  @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32) {
    if (lane > 0u) { return; }
    workgroupBarrier();
  }`;

test("some request reaches every variant of every package", (t) => {
  assert.deepEqual(packages.map(({ op }) => op).sort(), operators.map(({ op }) => op).sort());
  const unreached = packages.flatMap(({ op, variants, shaders }) => {
    const reached = new Set(shaders.flatMap((shader) => shader.variants));
    return variants.filter((id) => !reached.has(id)).map((id) => `${op} ${id}`);
  });
  assert.deepEqual(unreached, []);
  const variantCount = packages.flatMap(({ variants }) => variants).length;
  t.diagnostic(`${packages.length} packages, ${variantCount} variants, ${sources.size} shaders`);
});

test("no shader needs an extension that every compiler lacks, as docs/testing.md says", () => {
  const unchecked = [...sources].filter(([wgsl]) => !compilerOf(wgsl)).map(([, source]) => source);
  assert.deepEqual(unchecked, []);
});

for (const compiler of compilers) {
  test(`${compiler.name} takes its shaders without a warning`, async (t) => {
    const texts = [...sources.keys()].filter((wgsl) => compilerOf(wgsl) === compiler);
    assert.notEqual(texts.length, 0);

    const [control, ...complaints] = await compiler.compile([divergentBarrier, ...texts]);

    assert.match(control, /workgroupBarrier.*uniform control flow/);
    // One source for each complaint, since a template's fault recurs in many shaders.
    const faults = new Map(complaints.map((text, index) => [text, sources.get(texts[index])]));
    faults.delete(null);
    assert.deepEqual(
      Array.from(faults, ([text, source]) => `${source}: ${text}`),
      [],
    );
    t.diagnostic(`${texts.length} shaders`);
  });
}
