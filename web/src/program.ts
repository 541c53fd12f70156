import { fail } from "./error.ts";
import type { Pipeline } from "./pipelines.ts";
import { at, type Pass, type Plan } from "./plan.ts";

/** Where a slot lies. The offset is in bytes, and one that the device can bind. */
export interface View {
  buffer: GPUBuffer;
  offset: number;
}

export interface Dispatch {
  pipeline: GPUComputePipeline;
  group: GPUBindGroup;
  workgroups: Pass["workgroups"];
  submitAfter: boolean;
}

/** A program on certain buffers: what to zero, then what to dispatch. It can run many times. */
export interface BoundCall {
  clears: readonly (View & { size: number })[];
  dispatches: readonly Dispatch[];
}

export function dispatch(pass: GPUComputePassEncoder, work: Dispatch): void {
  pass.setPipeline(work.pipeline);
  pass.setBindGroup(0, work.group);
  pass.dispatchWorkgroups(...work.workgroups);
}

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

/** A plan with its pipelines compiled and its uniforms on the GPU. */
export class Program {
  readonly plan: Plan;
  readonly #device: GPUDevice;
  readonly #pipelines: readonly Pipeline[];
  /** Those of all passes, in order. */
  readonly #uniforms: GPUBufferBinding[] = [];

  /** Use `Executor.compile`. There is a pipeline for each pass. */
  constructor(device: GPUDevice, plan: Plan, pipelines: readonly Pipeline[]) {
    this.plan = plan;
    this.#device = device;
    this.#pipelines = pipelines;

    let end = 0;
    const uniforms = plan.passes
      .flatMap(({ bindings }) => bindings.filter((binding) => binding.type === "uniform"))
      .map(({ words }) => {
        const offset = roundUp(end, device.limits.minUniformBufferOffsetAlignment);
        end = offset + 4 * words.length;
        return { words, offset };
      });
    if (end === 0) return;
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    const buffer = device.createBuffer({ size: end, usage });
    const contents = new Uint32Array(end / 4);
    for (const { words, offset } of uniforms) {
      contents.set(words, offset / 4);
      this.#uniforms.push({ buffer, offset, size: 4 * words.length });
    }
    device.queue.writeBuffer(buffer, 0, contents);
  }

  /** `views` has one for each slot, scratch included. Scratch that stays zero must be zero. */
  bind(views: readonly View[]): BoundCall {
    const { slots, passes } = this.plan;
    let uniform = 0;
    const dispatches = passes.map((pass, index): Dispatch => {
      this.#refuseAliasing(pass, views);
      const entries = pass.bindings.map((entry, binding): GPUBindGroupEntry => {
        if (entry.type === "uniform") return { binding, resource: at(this.#uniforms, uniform++) };
        const { buffer, offset } = at(views, entry.slot);
        return { binding, resource: { buffer, offset: offset + entry.offset, size: entry.size } };
      });
      const { handle, layout } = at(this.#pipelines, index);
      const group = this.#device.createBindGroup({ layout, entries });
      return {
        pipeline: handle,
        group,
        workgroups: pass.workgroups,
        submitAfter: pass.submitAfter,
      };
    });
    const clears = slots.flatMap(({ zeroInit, staysZero, size }, index) => {
      const { buffer, offset } = at(views, index);
      return zeroInit && !staysZero ? [{ buffer, offset, size }] : [];
    });
    return { clears, dispatches };
  }

  /** WebGPU would find this only on submission, and drop the whole batch. */
  #refuseAliasing(pass: Pass, views: readonly View[]): void {
    const bound = pass.bindings.filter((binding) => binding.type !== "uniform");
    for (const { type, slot } of bound) {
      if (type !== "storage") continue;
      const { buffer } = at(views, slot);
      const other = bound.find((each) => each.slot !== slot && views[each.slot]?.buffer === buffer);
      if (!other) continue;
      const [written, same] = [slot, other.slot].map((each) => at(this.plan.slots, each).name);
      fail(`${written} is written, so it cannot be the same tensor as ${same}`);
    }
  }
}
