// The planner gives the same plans in WebAssembly as natively.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { operators } from "../../embedded/catalogue.js";
import { listen, webRoot } from "../support/browser.ts";
import { page } from "./in_page.ts";

function loadPlanner() {
  return page.evaluate(async () => {
    globalThis.planner = await (await import("/dist/planner.js" as string)).Planner.shared();
    globalThis.simulated = (name) => planner.simulatedDevices().find((each) => each.name === name);
  });
}

test("every built-in test case has its native plan or error, on each kind of device", async (t) => {
  const devices = ["full", "webgpu-default", "subgroups-4", "subgroup-matrix"];
  const driver = join(webRoot, "../build/bin/native_plans");
  const { stdout } = await promisify(execFile)(driver, devices, { maxBuffer: Infinity });
  const server = await listen((_, response) => {
    response.writeHead(200, { "access-control-allow-origin": "*" }).end(stdout);
  });
  t.after(() => server.close());

  await loadPlanner();
  const { planned, different } = await page.evaluate(
    async ([origin, devices]) => {
      const profiles = Object.fromEntries(devices.map((name) => [name, simulated(name)]));
      const planned = new Set();
      const different = [];
      for (const line of (await (await fetch(origin)).text()).trim().split("\n")) {
        const { op, name, device, request, plan, error } = JSON.parse(line);
        let outcome;
        try {
          outcome = planner.plan(await planner.builtin(op), request, profiles[device]);
          planned.add(op);
        } catch ({ message }) {
          outcome = message;
        }
        if (JSON.stringify(outcome) === JSON.stringify(plan ?? error)) continue;
        different.push({
          case: `${op} ${name} on ${device}`,
          here: outcome,
          native: plan ?? error,
        });
      }
      return { planned: [...planned].sort(), different: different.slice(0, 3) };
    },
    [server.origin, devices],
  );

  for (const each of different) assert.deepEqual(each.here, each.native, each.case);
  assert.deepEqual(different, []);
  assert.deepEqual(planned, operators.map(({ op }) => op).sort());
});

test("sizes and offsets pass 4 GiB, although WebAssembly's size_t does not", async () => {
  await loadPlanner();
  const plan = await page.evaluate(async () => {
    const x = { dtype: "float32", shape: [5, 2 ** 29] };
    return planner.plan(await planner.builtin("Relu"), { inputs: { x } }, simulated("full"));
  });

  assert.deepEqual(
    plan.slots.map(({ size }) => size),
    [10 * 2 ** 30, 10 * 2 ** 30],
  );
  let covered = 0;
  for (const { bindings } of plan.passes) {
    const { offset, size } = bindings.find(({ slot }) => slot === 1);
    assert.equal(offset, covered);
    covered += size;
  }
  assert.equal(covered, 10 * 2 ** 30);
});
