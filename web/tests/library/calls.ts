// Calls of built-in operators.
import assert from "node:assert/strict";
import { test } from "node:test";

import { openPage, page } from "./in_page.ts";

test("the package exports what docs/compatibility.md promises", async () => {
  assert.deepEqual(await page.evaluate(() => Object.keys(wgk)), [
    "WgkError",
    "getKernel",
    "upload",
  ]);
});

test("a call infers its outputs, and takes attributes and optional outputs", async () => {
  const result = await page.evaluate(async () => {
    const pool = await wgk.getKernel("MaxPool", { expectedOpId: "ai.onnx.MaxPool" });
    const x = f32([1, 7, -2, -5], [1, 1, 4]);
    const attrs = { kernel_shape: new Int32Array([2]), strides: [2n], pads: undefined };
    const { y, indices } = await pool({ x }, { attrs, outputs: { indices: {} } });
    return [pool.id, Object.keys(await pool({ x }, { attrs })), plain(y), plain(indices)];
  });

  assert.deepEqual(result, [
    "ai.onnx.MaxPool",
    ["y"],
    ["float32", "Float32Array", [1, 1, 2], [7, -2]],
    ["int64", "BigInt64Array", [1, 1, 2], [1n, 2n]],
  ]);
});

test("attributes that JSON would change are distinct requests", async () => {
  const values = await page.evaluate(async () => {
    const clip = await wgk.getKernel("Clip");
    const results = [];
    for (const min of [-Infinity, Infinity, 2]) {
      const { output } = await clip({ input: f32([1]) }, { attrs: { min, max: Infinity } });
      results.push(output.data[0]);
    }
    return results;
  });

  assert.deepEqual(values, [1, Infinity, 2]);
});

test("every dtype keeps its extreme values, from a view that starts inside its buffer", async () => {
  const tensors = [
    ["float32", "Float32Array", [3], [-0, Infinity, 2 ** -126]],
    ["int32", "Int32Array", [2], [-(2 ** 31), 2 ** 31 - 1]],
    ["int16", "Int16Array", [3], [-32768, 32767, -1]],
    ["int8", "Int8Array", [3], [-128, 127, -1]],
    ["uint32", "Uint32Array", [1], [2 ** 32 - 1]],
    ["uint8", "Uint8Array", [5], [255, 0, 1, 128, 2]],
    ["bool", "Uint8Array", [2], [1, 0]],
    ["int64", "BigInt64Array", [2], [-(2n ** 63n), 2n ** 63n - 1n]],
    ["float32", "Float32Array", [], [4]],
    ["int8", "Int8Array", [2, 0], []],
  ];

  const results = await page.evaluate(async (tensors) => {
    const identity = await wgk.getKernel("Identity");
    const calls = tensors.map(([dtype, type, shape, values]) => {
      const data = globalThis[type].from([values[0], ...values]).subarray(1);
      return identity({ x: { data, shape, dtype } });
    });
    return (await Promise.all(calls)).map(({ y }) => plain(y));
  }, tensors);

  assert.deepEqual(results, tensors);
});

test("float16 is a Float16Array where there is one, and its bits elsewhere", async () => {
  const results = await (
    await openPage()
  ).evaluate(async () => {
    const throughGpu = async (data) => plain(await (await wgk.upload({ data, shape: [3] })).read());
    const numbers = await throughGpu(new Float16Array([1, -2, 65504]));
    const bits = await throughGpu(new Uint16Array([0x3c00, 0xc000, 0x7bff]));
    delete globalThis.Float16Array;
    return [numbers, bits, await throughGpu(new Uint16Array([0x3c00, 0xc000, 0x7bff]))];
  });

  assert.deepEqual(results, [
    ["float16", "Float16Array", [3], [1, -2, 65504]],
    ["float16", "Float16Array", [3], [1, -2, 65504]],
    ["float16", "Uint16Array", [3], [0x3c00, 0xc000, 0x7bff]],
  ]);
});

test("the planner reads an input's elements, on the host or the GPU", async () => {
  const shapes = await page.evaluate(async () => {
    const reshape = await wgk.getKernel("Reshape");
    const data = f32([1, 2, 3, 4, 5, 6]);
    const shapes = [];
    for (const shape of [i64([2n, 3n]), i64([3n, -1n]), await wgk.upload(i64([1n, 6n]))]) {
      shapes.push((await reshape({ data, shape })).reshaped.shape);
    }
    return shapes;
  });

  assert.deepEqual(shapes, [
    [2, 3],
    [3, 2],
    [1, 6],
  ]);
});

test("an output's size may depend on the elements", async () => {
  const results = await page.evaluate(async () => {
    const nonZero = await wgk.getKernel("NonZero");
    const some = await nonZero({ x: f32([0, 5, 0, 7], [2, 2]) });
    const none = await nonZero({ x: f32([0, 0, 0, 0], [2, 2]) });
    const { y } = await nonZero({ x: f32([3, 0, 0, 0], [2, 2]) }, { output: "gpu" });
    return [some.y, none.y, await y.read()].map((each) => plain(each).slice(2));
  });

  assert.deepEqual(results, [
    [
      [2, 2],
      [0n, 1n, 1n, 1n],
    ],
    [[2, 0], []],
    [
      [2, 1],
      [0n, 0n],
    ],
  ]);
});

test("scratch that stays zero is never a buffer that other calls have filled", async () => {
  const sums = await page.evaluate(async () => {
    const sum = await wgk.getKernel("ReduceSum");
    const sums = [];
    for (const value of [1, 2, 3]) {
      const filled = Array.from({ length: 32 }, (_, size) =>
        wgk.upload(f32(Array(64 * size).fill(-1))),
      );
      for (const tensor of await Promise.all(filled)) tensor.destroy();
      // Long enough to be split among workgroups, which count themselves in such scratch.
      const x = { data: new Float32Array(2 ** 17).fill(value), shape: [2 ** 17] };
      sums.push((await sum({ x })).y.data[0] / 2 ** 17);
    }
    return sums;
  });

  assert.deepEqual(sums, [1, 2, 3]);
});

test("a call over the binding limit is split", async () => {
  const result = await page.evaluate(async () => {
    const device = await newDevice();
    const limits = {};
    for (const name in device.limits) limits[name] = device.limits[name];
    Object.defineProperty(device, "limits", {
      value: { ...limits, maxStorageBufferBindingSize: 1024 },
    });
    const counts = countCalls(device, ["createBindGroup"]);
    const neg = await wgk.getKernel("Neg", { device });
    const { y } = await neg({ x: f32(Array.from({ length: 1000 }, (_, index) => index + 1)) });
    return { passes: counts.createBindGroup, values: [...y.data] };
  });

  assert.ok(result.passes >= 4, `${result.passes} passes`);
  assert.deepEqual(
    result.values,
    Array.from({ length: 1000 }, (_, index) => -index - 1),
  );
});

test("a chain of repeated calls plans, compiles and allocates nothing, and is batched", async () => {
  const result = await page.evaluate(async () => {
    const device = await newDevice();
    const add = await wgk.getKernel("Add", { device });
    const one = await wgk.upload(f32([1, 2]), { device });
    let sum = await wgk.upload(f32([0, 0]), { device });
    const addTimes = async (count) => {
      for (let step = 0; step < count; step++) {
        const { c } = await add({ a: sum, b: one }, { output: "gpu" });
        sum.destroy();
        sum = c;
      }
    };
    await addTimes(4);
    await sum.read();
    const { Wasm } = await import("/dist/wasm.js" as string);
    const counters = [
      countCalls(Wasm.prototype, ["call"]),
      countCalls(device, [
        "createShaderModule",
        "createBuffer",
        "createBindGroup",
        "pushErrorScope",
      ]),
      countCalls(device.queue, ["submit"]),
    ];
    await addTimes(100);
    const { data } = await sum.read();
    return { values: [...data], ...Object.assign({}, ...counters) };
  });

  assert.deepEqual(result, {
    values: [104, 208],
    call: 0,
    createShaderModule: 0,
    createBuffer: 0,
    createBindGroup: 0,
    pushErrorScope: 0,
    submit: 2,
  });
});

test("calls that overlap keep their own inputs, although they share buffers", async () => {
  const rounds = await page.evaluate(async () => {
    const neg = await wgk.getKernel("Neg");
    const rounds = [];
    for (const output of ["gpu", "gpu", "cpu", "cpu"]) {
      const calls = [1, 2, 3, 4].map((value) => neg({ x: f32([value]) }, { output }));
      const values = [];
      for (const { y } of await Promise.all(calls)) {
        values.push((output === "gpu" ? await y.read() : y).data[0]);
        y.destroy?.();
      }
      rounds.push(values);
    }
    return rounds;
  });

  assert.deepEqual(rounds, Array(4).fill([-1, -2, -3, -4]));
});

test("destroying a tensor does not harm a call or a read that has begun", async () => {
  const result = await page.evaluate(async () => {
    const abs = await wgk.getKernel("Abs");
    const x = await wgk.upload(f32([-3]));
    const [call, read] = [abs({ x }), x.read()];
    x.destroy();
    x.destroy();
    await wgk.upload(f32([9]));
    const values = [(await call).y.data[0], (await read).data[0]];
    return [...values, await failure(abs({ x })), await failure(x.read())];
  });

  assert.deepEqual(result, [
    3,
    -3,
    "invalid_input ai.onnx.Abs: x: the tensor is destroyed",
    "invalid_input the tensor is destroyed",
  ]);
});

test("the page's own buffers go in and come out, in the order of its queue", async () => {
  const result = await page.evaluate(async () => {
    const device = await newDevice();
    const { STORAGE, COPY_DST, MAP_READ } = GPUBufferUsage;
    const neg = await wgk.getKernel("Neg", { device });
    const x = {
      buffer: device.createBuffer({ size: 8, usage: STORAGE | COPY_DST }),
      shape: [2],
      dtype: "float32",
    };
    const results = [];
    for (const values of [
      [1, 2],
      [3, 4],
      [5, 6],
    ]) {
      device.queue.writeBuffer(x.buffer, 0, new Float32Array(values));
      const { y } = await neg({ x }, { output: "gpu" });
      device.queue.writeBuffer(x.buffer, 0, new Float32Array(2));
      const copy = device.createBuffer({ size: 8, usage: MAP_READ | COPY_DST });
      const encoder = device.createCommandEncoder();
      encoder.copyBufferToBuffer(y.buffer, 0, copy, 0, 8);
      device.queue.submit([encoder.finish()]);
      y.destroy();
      await copy.mapAsync(GPUMapMode.READ);
      results.push(...new Float32Array(copy.getMappedRange()));
    }
    x.buffer.destroy();
    return { results, destroyed: await failure(neg({ x })) };
  });

  assert.deepEqual(result.results, [-1, -2, -3, -4, -5, -6]);
  assert.match(result.destroyed, /^invalid_input ai.onnx.Neg: WebGPU refused .*destroyed/);
});
