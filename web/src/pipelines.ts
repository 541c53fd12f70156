import { messageOf, WgkError } from "./error.ts";
import type { Binding, Shader } from "./plan.ts";

export interface Pipeline {
  handle: GPUComputePipeline;
  layout: GPUBindGroupLayout;
}

/** Past this many, all are forgotten. A program keeps its own. */
const maxPipelines = 4096;

/** Names the template's line, as the native runtime does. */
function describeFault(shader: Shader, line: number, cause: string): string {
  const origin = shader.origins
    .flatMap(({ file, lines }) => lines.map((number) => (number > 0 ? `${file}:${number}` : "")))
    .find((place, index) => index === line - 1 && place);
  const text = shader.wgsl.split("\n")[line - 1]?.trim().slice(0, 200);
  const excerpt = text === undefined ? "" : `\n  rendered as line ${line}: ${text}`;
  return `${origin ?? shader.file}: the shader does not compile: ${cause.trim()}${excerpt}`;
}

/** A device's compute pipelines, by shader text. */
export class Pipelines {
  readonly #device: GPUDevice;
  readonly #known = new Map<string, Promise<Pipeline>>();

  constructor(device: GPUDevice) {
    this.#device = device;
  }

  get(shader: Shader, bindings: readonly Binding[]): Promise<Pipeline> {
    const key = `${bindings.map(({ type }) => type).join()}\n${shader.wgsl}`;
    let pipeline = this.#known.get(key);
    if (!pipeline) {
      if (this.#known.size >= maxPipelines) this.#known.clear();
      this.#known.set(key, (pipeline = this.#compile(shader, bindings)));
      // Another template may give the same text, and its error must name that one.
      pipeline.catch(() => this.#known.delete(key));
    }
    return pipeline;
  }

  async #compile(shader: Shader, bindings: readonly Binding[]): Promise<Pipeline> {
    const device = this.#device;
    // The pipeline's promise reports a fault. The scope keeps it from the page's own handler.
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ label: shader.file, code: shader.wgsl });
    // From the plan and not the shader, which may leave a binding unused.
    const layout = device.createBindGroupLayout({
      entries: bindings.map(({ type }, binding) => {
        return { binding, visibility: GPUShaderStage.COMPUTE, buffer: { type } };
      }),
    });
    const compiled = device.createComputePipelineAsync({
      label: shader.file,
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module, entryPoint: "main" },
    });
    const fault = device.popErrorScope().catch(() => null);
    try {
      return { handle: await compiled, layout };
    } catch (cause) {
      const { messages } = await module.getCompilationInfo();
      const first = messages.find(({ type }) => type === "error");
      const text = first?.message ?? (await fault)?.message ?? messageOf(cause);
      throw new WgkError("shader", describeFault(shader, first?.lineNum ?? 0, text), { cause });
    }
  }
}
