import assert from "node:assert/strict";
import { test } from "node:test";

import { openPage, page } from "./in_page.ts";

// Each expression runs in the page, where `relu` is a kernel and `x` a tensor that it takes.
const badInput: [string, RegExp][] = [
  [
    'wgk.getKernel("Reluu")',
    /^Reluu: there is no such built-in operator\n {2}did you mean "Relu"\?$/,
  ],
  ['wgk.getKernel("constructor")', /no such built-in operator/],
  ["wgk.getKernel(7)", /id is 7, expected a string/],
  ['wgk.getKernel("Relu", { version: 1 })', /only a Hub id \(owner\/name\) has one/],
  ['wgk.getKernel("Relu", { verison: 1 })', /unknown option "verison"/],
  ['wgk.getKernel("Relu", { device: {} })', /device is an Object, expected a GPUDevice/],
  ['wgk.getKernel("Relu", { trustRemoteCode: "false" })', /trustRemoteCode is "false", expected/],
  ['wgk.getKernel("Relu", { expectedOpId: "a.B" })', /is ai.onnx.Relu, but expectedOpId is "a.B"/],
  ["relu()", /^ai.onnx.Relu: inputs is undefined, expected an object$/],
  ["relu({})", /^ai.onnx.Relu: .*\bx\b/],
  ["relu({ x, z: x })", /^ai.onnx.Relu: .*"z"/],
  ["relu({ x: x.data })", /x: the tensor is a Float32Array, expected an object/],
  ["relu({ x: { ...x, data: [1, 2] } })", /x: data is an Array, expected one of Float32Array/],
  ["relu({ x: { ...x, data: new Float64Array(2) } })", /x: data is a Float64Array/],
  ['relu({ x: { ...x, dtype: "int32" } })', /x: dtype is int32, but data is a Float32Array/],
  ['relu({ x: { ...x, dtype: "f32" } })', /x: dtype is "f32", expected one of float32/],
  ["relu({ x: { ...x, shape: [3] } })", /x: shape \[3\] has 3 elements, but data has 2/],
  ["relu({ x: { ...x, shape: [-1, -2] } })", /x: shape\[0\] is -1, expected a whole number/],
  ["relu({ x: { ...x, shape: [4, 0.5] } })", /x: shape\[1\] is 0.5/],
  ["relu({ x: { data: x.data } })", /x: shape is undefined/],
  ["relu({ x: { data: new Uint16Array(2), shape: [2] } })", /shader-f16/],
  ["relu({ x: { ...x, buffer: x.data.buffer } })", /x: buffer is an ArrayBuffer, expected a GPUB/],
  ["relu({ x }, { attrs: { alpha: 1 } })", /^ai.onnx.Relu: .*"alpha"/],
  ["relu({ x }, { attrs: { alpha: null } })", /^ai.onnx.Relu: attrs: alpha: expected a boolean/],
  ["relu({ x }, { attrs: new Map() })", /expected a list or a plain object, found a Map/],
  ["relu({ x }, { attrs: (x.self = x) })", /nest deeper than the limit of 64/],
  ["relu({ x }, { atrs: {} })", /unknown option "atrs"/],
  ['relu({ x }, { output: "GPU" })', /output is "GPU", expected "cpu" or "gpu"/],
  ["relu({ x }, { outputs: { y: { shape: [3] } } })", /y.*\[3\]/],
  ["relu({ x }, { outputs: { y: { dims: [2] } } })", /outputs: y: unknown key "dims"/],
  ['relu({ x }, { variant: "none" })', /"none"/],
  ["relu({ x: await wgk.upload(x, { device: await newDevice() }) })", /x: .* on another device/],
  [
    '(await wgk.getKernel("Expand"))({ input: x, shape: i64([2n ** 34n, 2n]) })',
    /output takes 128 GiB/,
  ],
];

test("bad input is refused with its place and cause, and the kernel still works", async () => {
  await page.evaluate(async () => void (globalThis.relu = await wgk.getKernel("Relu")));

  for (const [call, expected] of badInput) {
    const found = await page.evaluate<string>(`failure((async (x) => ${call})(f32([-1, 2])))`);
    assert.match(found, /^invalid_input /, call);
    assert.match(found.slice("invalid_input ".length), expected, call);
  }
  assert.deepEqual(
    await page.evaluate("relu({ x: f32([-1, 2]) }).then(({ y }) => [...y.data])"),
    [0, 2],
  );
});

test("without WebGPU or an adapter, getKernel says so, and tries again later", async () => {
  const results = await (
    await openPage()
  ).evaluate(async () => {
    const results = [];
    for (const value of [undefined, { requestAdapter: async () => null }, navigator.gpu]) {
      Object.defineProperty(navigator, "gpu", { value, configurable: true });
      results.push((await failure(wgk.getKernel("Relu"))).split("\n")[0]);
    }
    return results;
  });

  assert.deepEqual(results, [
    "device Relu: WebGPU is not available: navigator.gpu is missing",
    "device Relu: WebGPU is not available: there is no adapter",
    "no error",
  ]);
});

test("a lost device fails what is under way and what follows, until a kernel is got again", async () => {
  const { messages, value } = await (
    await openPage()
  ).evaluate(async () => {
    let device;
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = async function (options) {
      return (device = await requestDevice.call(this, options));
    };
    const x = f32([1]);
    const neg = await wgk.getKernel("Neg");
    await neg({ x });
    const { y } = await neg({ x }, { output: "gpu" });

    const underWay = [neg({ x }), neg({ x: f32([1, 2, 3, 4]) })].map(failure);
    device.destroy();
    const messages = await Promise.all(underWay);
    const later = [neg({ x }, { output: "gpu" }), y.read(), wgk.getKernel("Neg", { device })];
    messages.push(...(await Promise.all(later.map(failure))));
    return { messages, value: (await (await wgk.getKernel("Neg"))({ x })).y.data[0] };
  });

  for (const message of messages) assert.match(message, /^device .*the GPU device is lost/);
  assert.equal(value, -1);
});

test("a buffer that cannot be made is out_of_memory, and is not used again", async () => {
  const results = await page.evaluate(async () => {
    const device = await newDevice();
    const neg = await wgk.getKernel("Neg", { device });
    await neg({ x: f32([1]) });
    const held = [await wgk.upload(f32([1]), { device }), await wgk.upload(f32([1]), { device })];
    // The next buffer is invalid, and the scope for memory, which is popped second, says why.
    const { createBuffer, popErrorScope } = GPUDevice.prototype;
    let pops = 0;
    device.createBuffer = ({ size }) => createBuffer.call(device, { size, usage: 0 });
    device.popErrorScope = () => {
      const [popped, isSecond] = [popErrorScope.call(device), ++pops === 2];
      return isSecond ? Promise.resolve(new GPUOutOfMemoryError("full")) : popped;
    };
    const message = await failure(neg({ x: held[0] }, { output: "gpu" }));
    delete device.createBuffer;
    return [message, (await neg({ x: held[1] })).y.data[0]];
  });

  assert.deepEqual(results, ["out_of_memory ai.onnx.Neg: WebGPU refused the work: full", -1]);
});
