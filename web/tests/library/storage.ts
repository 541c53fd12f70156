// What a manifest can ask of the executor, each with a package of its own.
import assert from "node:assert/strict";
import { test } from "node:test";

import { page } from "./in_page.ts";
import { hub, onePass } from "./mock_hub.ts";

let packages = 0;

/** Runs `script` in the page, with the kernel of these files as the global `op`. */
async function withKernel(files, script) {
  const id = hub.publish(`webgpu-kernels/op${packages++}`, files);
  await page.evaluate(
    async ([id, endpoint]) => {
      globalThis.op = await wgk.getKernel(id, { endpoint });
    },
    [id, hub.endpoint],
  );
  return page.evaluate(script);
}

function narrowed(storage: string, narrowing: string) {
  const x = { dtype: "int64", storage, narrowing };
  return onePass("y[i] = x[i];", {
    inputs: { x },
    outputs: { y: { dtype: "int64", storage, shape: "shapes.x" } },
  });
}

test("a checked int64 port takes what fits, from the host or the GPU", async () => {
  const results = await withKernel(narrowed("int32", "checked"), async () => {
    const x = i64([-(2n ** 31n), 2n ** 31n - 1n]);
    const { y } = await op({ x: await wgk.upload(x) }, { output: "gpu" });
    return [
      [...(await op({ x })).y.data],
      [y.dtype, y.storageDtype, ...(await op({ x: y })).y.data],
      await failure(op({ x: i64([0n, 2n ** 31n]) })),
    ];
  });

  assert.deepEqual(results, [
    [-(2n ** 31n), 2n ** 31n - 1n],
    ["int64", "int32", -(2n ** 31n), 2n ** 31n - 1n],
    "invalid_input my.Op: x: element 1 is 2147483648, but this kernel holds int64 as int32\n" +
      "  values must be from -2147483648 to 2147483647",
  ]);
});

test("a saturating int64 port clamps", async () => {
  const values = await withKernel(narrowed("uint32", "saturating"), async () => {
    return [...(await op({ x: i64([-1n, 7n, 2n ** 63n - 1n]) })).y.data];
  });

  assert.deepEqual(values, [0n, 7n, 2n ** 32n - 1n]);
});

test("a packed port has four bytes to a word, from the host or the GPU", async () => {
  const files = onePass("y[i] = f32((x[i / 4u] >> (8u * (i % 4u))) & 255u);", {
    inputs: { x: { dtype: "uint8", layout: "packed" } },
  });

  const results = await withKernel(files, async () => {
    const x = { data: new Uint8Array([9, 1, 2, 3, 254, 255]).subarray(1), shape: [5] };
    const resident = await wgk.upload(x);
    const results = [];
    for (const each of [x, resident, resident]) results.push([...(await op({ x: each })).y.data]);
    return results;
  });

  assert.deepEqual(results, Array(3).fill([1, 2, 3, 254, 255]));
});

test("an in-place port changes a tensor on the GPU, and never a typed array", async () => {
  const port = { dtype: "float32" };
  const files = onePass("x[i] += step[i];", {
    inputs: { x: port, step: port },
    outputs: { x: port },
  });

  const results = await withKernel(files, async () => {
    const [host, step] = [f32([1, 2]), f32([10, 20])];
    const x = await wgk.upload(host);
    const same = (await op({ x, step }, { output: "gpu" })).x === x;
    return {
      same,
      twice: [...(await op({ x, step })).x.data, ...(await x.read()).data],
      fromHost: [...(await op({ x: host, step })).x.data, ...host.data],
      aliased: await failure(op({ x, step: x })),
    };
  });

  assert.deepEqual(results, {
    same: true,
    twice: [21, 42, 21, 42],
    fromHost: [11, 22, 1, 2],
    aliased: "invalid_input my.Op: x is written, so it cannot be the same tensor as step",
  });
});

test("what the planner read of a tensor is forgotten when it changes in place", async () => {
  const port = { dtype: "int32" };
  const files = onePass("x[i] += 1;", { inputs: { x: port }, outputs: { x: port } });

  const lengths = await withKernel(files, async () => {
    const range = await wgk.getKernel("Range");
    const scalar = (value) => ({ data: Int32Array.of(value), shape: [] });
    const inputs = { start: scalar(0), limit: await wgk.upload(scalar(2)), delta: scalar(1) };
    const before = await range(inputs);
    await op({ x: inputs.limit }, { output: "gpu" });
    return [before, await range(inputs)].map(({ output }) => [...output.data]);
  });

  assert.deepEqual(lengths, [
    [0, 1],
    [0, 1, 2],
  ]);
});

test("outputs and zeroInit scratch start as zeros in every call", async () => {
  const intermediates = [{ id: "sum", dtype: "float32", shape: "shapes.x", zeroInit: true }];
  const files = onePass("sum[i] += x[i]; y[i] += sum[i];", {}, { intermediates });

  const values = await withKernel(files, async () => {
    const values = [];
    for (const value of [1, 2, 3]) values.push((await op({ x: f32([value]) })).y.data[0]);
    return values;
  });

  assert.deepEqual(values, [1, 2, 3]);
});

test("a shader that fails names its template's line, and harms no other call", async () => {
  const results = await withKernel(onePass("y[i] = missing;"), async () => {
    const neg = await wgk.getKernel("Neg");
    const [message, { y }] = await Promise.all([
      failure(op({ x: f32([1]) })),
      neg({ x: f32([1]) }),
    ]);
    return [message, y.data[0]];
  });

  assert.match(
    results[0],
    /^shader my.Op: webgpu-kernels\/op\d+@v1\/op.wgsl.jinja:4: the shader does not compile: .*missing.*\n {2}rendered as line 5: y\[i\] = missing;$/,
  );
  assert.equal(results[1], -1);
});

test("a dispatch that WebGPU refuses is an error each time, not a stale result", async () => {
  const files = onePass("y[i] = x[i].x;", { bindings: { x: { elementType: "vec4f" } } });

  const messages = await withKernel(files, async () => {
    return [await failure(op({ x: f32([1]) })), await failure(op({ x: f32([1]) }))];
  });

  for (const message of messages) assert.match(message, /^invalid_input my.Op: WebGPU refused/);
});

test("templates at the language's limits of depth fit the stack, in a worker too", async () => {
  const bodies = [
    "{% macro f(n) %}{% for k in [1] %}{% if true %}{{ [f(n + 1)] | join }}{% endif %}{% endfor %}{% endmacro %}{{ f(0) }}",
    `y[i] = {{ ${"(".repeat(500)}1${")".repeat(500)} }};`,
    "{% if true %}".repeat(500),
  ];
  const ids = bodies.map((body, index) =>
    hub.publish(`webgpu-kernels/deep${index}`, onePass(body)),
  );

  const messages = await page.evaluate(
    async ([ids, endpoint]) => {
      const script = `
      import { getKernel } from "${location.origin}/dist/index.js";
      const x = { data: new Float32Array(1), shape: [1] };
      const run = async (id) => (await getKernel(id, { endpoint: "${endpoint}" }))({ x });
      postMessage(await Promise.all(${JSON.stringify(ids)}.map((id) => run(id).catch(String))));`;
      const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
      const worker = new Worker(url, { type: "module" });
      return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
    },
    [ids, hub.endpoint],
  );

  for (const message of messages) assert.match(message, /^WgkError: my.Op: .*limit of [12]00/);
});
