// SwiftShader has no float16, so these run on Dawn for Node.
import assert from "node:assert/strict";
import { test } from "node:test";

import { getKernel } from "../../dist/index.js";
import { withDawn } from "../proof/on-dawn.ts";

const halves = (shape: number[], ...bits: number[]) => ({ data: Uint16Array.from(bits), shape });
const bitsOf = ({ data }) => [...new Uint16Array(data.buffer)];

test("float16 goes through a kernel as bits, and the planner reads its values", async () => {
  await withDawn("standard", async (device) => {
    const neg = await getKernel("Neg", { device });
    const range = await getKernel("Range", { device });

    const { y } = await neg({ x: halves([3], 0x3c00, 0xc000, 0x7bff) });
    // From -1 up to 0.25 in steps of 0.5.
    const { output } = await range({
      start: halves([], 0xbc00),
      limit: halves([], 0x3400),
      delta: halves([], 0x3800),
    });

    assert.deepEqual([y.dtype, bitsOf(y)], ["float16", [0xbc00, 0x4000, 0xfbff]]);
    assert.deepEqual(bitsOf(output), [0xbc00, 0xb800, 0]);
  });
});
