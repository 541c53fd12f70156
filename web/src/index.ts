import { download } from "./download.ts";
import { plainStorage } from "./elements.ts";
import { atPlace, describe, fail } from "./error.ts";
import { checkOptions, type HostInput, hostTensorOf } from "./inputs.ts";
import { type Kernel, makeKernel } from "./kernel.ts";
import { type Package, Planner } from "./planner.ts";
import { copiedRepository, hubRepository, type Repository } from "./repository.ts";
import { Session } from "./session.ts";
import { DeviceTensor, type GpuTensor, Resident } from "./tensor.ts";

export type { Elements } from "./elements.ts";
export { type ErrorKind, WgkError } from "./error.ts";
export type { BufferInput, HostInput, Input } from "./inputs.ts";
export type { CallOptions, Inputs, Kernel } from "./kernel.ts";
export type { Attribute, DType, OutputSpec, Shape } from "./plan.ts";
export type { GpuTensor, HostTensor } from "./tensor.ts";

export interface DeviceOptions {
  /** The page's own device. By default wgk opens one, which all its kernels share. */
  device?: GPUDevice;
}

export interface LoadOptions extends DeviceOptions {
  /** Of a Hub package's contract: the branch `v<version>`. The default is 1. */
  version?: number;
  /** A commit, branch or tag on the Hub, in place of `version`. */
  revision?: string;
  /** Allows a publisher other than webgpu-kernels, or an address on another origin. */
  trustRemoteCode?: boolean;
  /** Fails unless the package is this operator, such as "ai.onnx.Add". */
  expectedOpId?: string;
  /** The Hub or a mirror. The default is https://huggingface.co. */
  endpoint?: string;
}

const optionTypes = {
  version: "number",
  revision: "string",
  trustRemoteCode: "boolean",
  expectedOpId: "string",
  endpoint: "string",
  device: "object",
};

function checkLoadOptions(options: LoadOptions): void {
  checkOptions(options, Object.keys(optionTypes));
  for (const [name, type] of Object.entries(optionTypes)) {
    const value = options[name as keyof LoadOptions];
    if (value === undefined || typeof value === type) continue;
    fail(`${name} is ${describe(value)}, expected a value of type ${type}`);
  }
}

function revisionOf({ version, revision }: LoadOptions): string {
  if (version === undefined) return revision ?? "";
  if (revision !== undefined) fail("both version and revision were given\n  give only one of them");
  if (Number.isSafeInteger(version) && version >= 0) return `v${version}`;
  fail(`version is ${version}, expected a whole number, 0 or more`);
}

/** Undefined for the name of a built-in package. */
function repositoryOf(planner: Planner, id: string, options: LoadOptions): Repository | undefined {
  const { trustRemoteCode = false, endpoint = "https://huggingface.co" } = options;
  const revision = revisionOf(options);
  if (/^(\w+:|\.{0,2}\/)/.test(id)) return copiedRepository(id, trustRemoteCode);
  if (!id.includes("/")) {
    if (!revision) return undefined;
    fail("a version or revision was given, but only a Hub id (owner/name) has one");
  }
  const hubId = planner.hubId(id, revision) ?? fail("a Hub id has the form owner/name");
  return hubRepository(hubId, endpoint, trustRemoteCode);
}

async function loadPackage(
  planner: Planner,
  id: string,
  repository?: Repository,
): Promise<Package> {
  if (!repository) return planner.builtin(id);
  const loaded = await planner.open(repository.label, await download(repository, planner.wasm));
  for (const warning of loaded.warnings) console.warn(`wgk: ${warning}`);
  return loaded;
}

/**
 * Loads a kernel: a built-in operator ("ai.onnx.Add", "Add"), a package on the Hub
 * ("webgpu-kernels/ai.onnx.Add"), or the address of a copy of such a repository.
 */
export async function getKernel(id: string | URL, options: LoadOptions = {}): Promise<Kernel> {
  const name: unknown = id instanceof URL ? id.href : id;
  if (typeof name !== "string") fail(`the kernel's id is ${describe(name)}, expected a string`);
  try {
    checkLoadOptions(options);
    const [session, planner] = await Promise.all([Session.of(options.device), Planner.shared()]);
    const loaded = await loadPackage(planner, name, repositoryOf(planner, name, options));
    const { expectedOpId = loaded.id } = options;
    if (loaded.id !== expectedOpId) {
      fail(`the package is ${loaded.id}, but expectedOpId is ${describe(expectedOpId)}`);
    }
    return makeKernel(session, planner, loaded);
  } catch (error) {
    throw atPlace(name, error);
  }
}

/** Puts a tensor on the GPU once, for calls that would each upload it. */
export async function upload(tensor: HostInput, options: DeviceOptions = {}): Promise<GpuTensor> {
  checkOptions(options, ["device"]);
  const session = await Session.of(options.device);
  const host = hostTensorOf(tensor);
  return new DeviceTensor(await Resident.upload(session, host, plainStorage(host.dtype)));
}
