import { messageOf, WgkError } from "./error.ts";
import type { DeviceProfile, MatrixConfig } from "./plan.ts";

const matrixFeature = "chromium-experimental-subgroup-matrix";

/** Those that packages ask for, and timestamps. */
const optionalFeatures = [
  "shader-f16",
  "subgroups",
  "subgroup-size-control",
  "atomic-vec2u-min-max",
  "timestamp-query",
  matrixFeature,
];

const computeLimits = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxUniformBufferBindingSize",
  "minStorageBufferOffsetAlignment",
  "minUniformBufferOffsetAlignment",
  "maxStorageBuffersPerShaderStage",
  "maxUniformBuffersPerShaderStage",
  "maxComputeWorkgroupStorageSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
  "maxComputeWorkgroupSizeY",
  "maxComputeWorkgroupSizeZ",
  "maxComputeWorkgroupsPerDimension",
] as const;

function limitsOf({ limits }: GPUAdapter | GPUDevice): Record<string, number> {
  return Object.fromEntries(computeLimits.map((name) => [name, limits[name]]));
}

/** Undefined where there is no WebGPU. */
function browserGpu(): GPU | undefined {
  return (globalThis as { navigator?: { gpu?: GPU } }).navigator?.gpu;
}

/** Opens the fastest adapter, with every feature and limit that a kernel can use. */
export async function openDevice(gpu = browserGpu()): Promise<GPUDevice> {
  if (!gpu) {
    const advice = "it needs a browser that has it, and a page from https or localhost";
    throw new WgkError("device", `WebGPU is not available: navigator.gpu is missing\n  ${advice}`);
  }
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) {
    const advice = "the browser may have WebGPU turned off, or may not support this GPU";
    throw new WgkError("device", `WebGPU is not available: there is no adapter\n  ${advice}`);
  }
  const features = optionalFeatures.filter((name) => adapter.features.has(name));
  try {
    return await adapter.requestDevice({
      requiredFeatures: features as GPUFeatureName[],
      requiredLimits: limitsOf(adapter),
    });
  } catch (cause) {
    throw new WgkError("device", `cannot open the GPU: ${messageOf(cause)}`, { cause });
  }
}

/** What an adapter tells of itself. Browsers differ in how much. */
type AdapterInfo = Partial<GPUAdapterInfo & { subgroupMatrixConfigs: Iterable<MatrixConfig> }>;

export function profileOf(device: GPUDevice, gpu = browserGpu()): DeviceProfile {
  const info = (device as { adapterInfo?: AdapterInfo }).adapterInfo ?? {};
  const { vendor = "", architecture = "", subgroupMinSize: min, subgroupMaxSize: max } = info;
  const configs = device.features.has(matrixFeature) ? (info.subgroupMatrixConfigs ?? []) : [];
  const name = [info.description, `${vendor} ${architecture}`.trim()].find(Boolean);
  return {
    name: name ?? "WebGPU",
    features: [...device.features].sort(),
    wgslLanguageFeatures: [...(gpu?.wgslLanguageFeatures ?? [])].sort(),
    limits: limitsOf(device),
    vendor: vendor.toLowerCase(),
    architecture: architecture.toLowerCase(),
    isFallbackAdapter: info.isFallbackAdapter ?? false,
    subgroupSizes: device.features.has("subgroups") && min && max ? { min, max } : undefined,
    subgroupMatrixConfigs: Array.from(
      configs,
      ({ componentType, resultComponentType, M, N, K }) => {
        return { componentType, resultComponentType, M, N, K };
      },
    ),
  };
}
