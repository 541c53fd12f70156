// Dawn for Node, which has Chromium's compiler. On lavapipe it has what SwiftShader lacks.
import { create, globals } from "webgpu";

import { openDevice } from "../../src/device.ts";

Object.assign(globalThis, globals);

/** Dawn crashes if a GPU is collected before its devices. */
const instances: GPU[] = [];

/** Subgroup matrices are among the experimental features. */
export async function withDawn<Result>(
  features: "standard" | "experimental",
  use: (device: GPUDevice, gpu: GPU) => Promise<Result>,
): Promise<Result> {
  const gpu = create(features === "standard" ? [] : ["enable-dawn-features=allow_unsafe_apis"]);
  instances.push(gpu);
  const device = await openDevice(gpu);
  try {
    return await use(device, gpu);
  } finally {
    device.destroy();
  }
}
