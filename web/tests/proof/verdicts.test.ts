// The runner judges a faulty package as `wgk test` does.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { loadHarness, runTests, type TestOptions, type TestReport } from "../../harness/index.ts";
import { profileOf } from "../../src/device.ts";
import { Executor } from "../../src/executor.ts";
import { webRoot } from "../support/browser.ts";
import { withDawn } from "./on-dawn.ts";
import { nativeProgram } from "./settings.ts";

/** How messages name the package, on both sides. */
const label = "test.Double";

const values = (...list: number[]) => ({ kind: "values", values: list });

/** A case of tests/support/test.Double, which goes wrong in the way that `fault` names. */
function doubling(name: string, fault: string, { dtype = "float32", ...changes } = {}) {
  return {
    name,
    attrs: { fault },
    inputs: { x: { dtype, shape: [4], data: values(1, 0, 3, 4) } },
    outputs: { y: { dtype, shape: [4], data: values(2, 0, 6, 8) } },
    ...changes,
  };
}

const y = { dtype: "float32", shape: [4] };
const finite = { dtype: "bool", shape: [4], data: values(1, 1, 1, 1) };
const verdicts = [
  ["passed", doubling("right", "none")],
  ["passed", doubling("half", "none", { dtype: "float16" })],
  ["failed", doubling("wrong_value", "none", { tunables: { FACTOR: 3 } })],
  ["failed", doubling("unwritten_element", "skips_zeros")],
  ["failed", doubling("unwritten_bool", "skips_mask", { outputs: { y, finite } })],
  ["failed", doubling("unwritten_scratch", "reads_scratch")],
  ["failed", doubling("wrong_without_subgroups", "needs_subgroups")],
  ["failed", doubling("no_plan", "none", { attrs: { unheard_of: 1 } })],
  ["unchecked", doubling("nothing_expected", "none", { outputs: { y } })],
  ["skipped", doubling("not_for_a_gpu", "none", { skipGpu: { reason: "it is too slow" } })],
] as const;

function doubler(cases: readonly object[]): Record<string, string> {
  const folder = join(webRoot, "../tests/support/test.Double");
  const read = (name: string) => [name, readFileSync(join(folder, name), "utf8")];
  return {
    ...Object.fromEntries(readdirSync(folder).map(read)),
    "wgk.json": '{"version": 1}',
    "test.json": JSON.stringify({ cases }),
  };
}

function testNatively(files: Record<string, string>): TestReport {
  const parent = mkdtempSync(join(tmpdir(), "wgk-"));
  try {
    mkdirSync(join(parent, label));
    for (const [name, text] of Object.entries(files))
      writeFileSync(join(parent, label, name), text);
    const options = { cwd: parent, encoding: "utf8" } as const;
    const { stdout, stderr } = spawnSync(nativeProgram("wgk"), ["test", label, "--json"], options);
    assert.notEqual(stdout, "", stderr);
    return JSON.parse(stdout);
  } finally {
    rmSync(parent, { recursive: true });
  }
}

const harness = await loadHarness();

async function testOnDawn(
  files: Record<string, string>,
  optionsFor?: (device: GPUDevice) => TestOptions,
) {
  const opened = await harness.planner.open(label, files);
  return withDawn("standard", (device, gpu) => {
    // Those that wgpu has too, so that the same variants run.
    const profile = { ...profileOf(device, gpu), features: ["shader-f16", "subgroups"] };
    const executor = new Executor(device, profile);
    return runTests(harness, executor, [opened], optionsFor?.(device));
  });
}

test("statuses, reasons and coverage are those of wgk test", async () => {
  const files = doubler(verdicts.map(([, item]) => item));

  const report = await testOnDawn(files);

  assert.deepEqual(
    report.cases.map(({ name, status }) => [name, status]),
    verdicts.map(([status, { name }]) => [name, status]),
  );
  const { cases, coverage } = testNatively(files);
  assert.deepEqual(report, { cases, coverage });
});

test("a shader that does not compile fails its case alone, and an idle variant is told", async () => {
  const { cases, coverage } = await testOnDawn(
    doubler([doubling("broken", "bad_wgsl"), doubling("right", "none")]),
  );

  assert.match(cases[0].detail, /double\.wgsl\.jinja:15: .*nonsense/);
  assert.deepEqual([cases[0].status, cases[1].status], ["failed", "passed"]);
  assert.deepEqual(coverage[0].unreached, ["masked"]);
});

const twoCases = doubler([doubling("first", "none"), doubling("second", "none")]);

test("a signal stops the run before the next case", async () => {
  const controller = new AbortController();
  const heard: string[] = [];
  const onResult = ({ name }: { name: string }) => {
    heard.push(name);
    controller.abort();
  };

  const run = testOnDawn(twoCases, () => ({ onResult, signal: controller.signal }));

  await assert.rejects(run, { name: "AbortError" });
  assert.deepEqual(heard, ["first"]);
});

test("a lost device ends the run, and is no case's failure", async () => {
  const run = testOnDawn(twoCases, (device) => ({ onResult: () => device.destroy() }));

  await assert.rejects(run, { kind: "device" });
});
