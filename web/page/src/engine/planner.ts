// Answers at once, even while the other worker computes a reference. It needs no GPU.
import { operators } from "../../../embedded/catalogue.js";
import { openDevice, profileOf } from "../../../src/device.ts";
import { fail, WgkError } from "../../../src/error.ts";
import { at, type DeviceProfile } from "../../../src/plan.ts";
import { FieldError, type Fields, toFields, toRequest } from "../explore/fields.ts";
import { describeGpu } from "./gpu.ts";
import { casesOf, loadingHarness, suiteOf } from "./suites.ts";
import {
  type CallRequest,
  type CaseRef,
  type Contract,
  type Explanation,
  THIS_GPU,
} from "./types.ts";

let findingGpu: Promise<DeviceProfile> | undefined;

function thisGpu(): Promise<DeviceProfile> {
  return (findingGpu ??= openDevice().then((device) => {
    const profile = profileOf(device);
    device.destroy();
    return profile;
  }));
}

async function simulatedDevices(): Promise<DeviceProfile[]> {
  return (await loadingHarness).planner.simulatedDevices();
}

async function profileNamed(name: string): Promise<DeviceProfile> {
  if (name === THIS_GPU) return thisGpu();
  const profile = (await simulatedDevices()).find((device) => device.name === name);
  return profile ?? fail(`there is no simulated device "${name}"`);
}

async function ask(command: string, op: string, parameters: object = {}): Promise<unknown> {
  const { planner } = await loadingHarness;
  const { handle } = await planner.builtin(op);
  return planner.wasm.call(command, { package: handle, ...parameters });
}

async function contract(op: string): Promise<Contract> {
  return (await ask("contract", op)) as Contract;
}

async function explain(op: string, fields: Fields, deviceName: string): Promise<Explanation> {
  try {
    const parameters = { request: toRequest(fields), device: await profileNamed(deviceName) };
    return (await ask("explain", op, parameters)) as Explanation;
  } catch (error) {
    if (!(error instanceof WgkError || error instanceof FieldError)) throw error;
    const badKey = error instanceof FieldError ? error.key : undefined;
    return { variant: null, variants: [], error: error.message, badKey };
  }
}

/** Leaves out what the planner infers anyway, so that the outputs follow a change to the inputs. */
async function fieldsOf(item: CaseRef): Promise<Fields> {
  const { inputs, outputs } = await contract(item.op);
  const stated = toFields((await suiteOf(item)).request(item.index) as CallRequest);
  let fields: Fields = { ...stated };
  for (const port of inputs) {
    const sibling = inputs.find(
      ({ name, typeVariable }) => typeVariable === port.typeVariable && stated[`dtype.${name}`],
    );
    const dtype = sibling ? stated[`dtype.${sibling.name}`] : port.dtypes[0];
    fields = { [`dtype.${port.name}`]: dtype, ...fields };
  }
  for (const { name, optional } of outputs) {
    if (!optional) fields = { ...fields, [`want.${name}`]: "1" };
  }

  const fullDevice = at(await simulatedDevices(), 0).name;
  const tensorsOf = async (call: Fields): Promise<string> =>
    JSON.stringify((await explain(item.op, call, fullDevice)).tensors ?? null);
  const wanted = await tensorsOf(fields);
  const without = (keys: RegExp): Fields =>
    Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.test(key)));
  for (const keys of [/^out(shape|dtype)\./, /^outshape\./, /^outdtype\./]) {
    if ((await tensorsOf(without(keys))) === wanted) return without(keys);
  }
  return fields;
}

export const planner = {
  catalogue: async () => ({
    operators,
    simulated: (await simulatedDevices()).map(({ name }) => name),
  }),
  gpu: async () => describeGpu(await thisGpu()),
  cases: async (op: string) => [...(await casesOf(op, "bench")), ...(await casesOf(op, "test"))],
  contract,
  fieldsOf,
  explain,
};

export type Planner = typeof planner;
