// The steps of `wgk bench` for a browser's GPU. How long to time, and what, is decided in C++.
import {
  type Harness,
  type Outcome,
  type Sample,
  type Suite,
  Workspace,
} from "../../../harness/index.ts";
import { attempt } from "../../../harness/results.ts";
import type { Executor } from "../../../src/executor.ts";
import { at, type Plan } from "../../../src/plan.ts";
import type { BoundCall } from "../../../src/program.ts";
import type { BenchCase } from "../results/result_file.ts";
import { Timer } from "./timer.ts";

/** Browsers round timestamps to as much as 0.1 ms, and take longer to report finished work. */
const SAMPLE_SECONDS = { timestamps: 0.004, host: 0.02 };

interface Timing {
  medianMicroseconds: number;
  spread: number;
}

/** What `replay` in web/harness/page/bench_commands.cpp gives. */
interface Step {
  batch?: { kernel: number; calls: number };
  answer?: unknown;
}

export class Bencher {
  readonly #harness: Harness;
  readonly #executor: Executor;
  readonly #timer: Timer;
  #wakeClocks: (() => Promise<void>) | undefined;

  /** Takes the GPU's present speed as the one to return to, so make it as the device opens. */
  static async create(harness: Harness, executor: Executor): Promise<Bencher> {
    const bencher = new Bencher(harness, executor);
    if (bencher.#timer.hasTimestamps && !executor.profile.isFallbackAdapter) {
      await bencher.#learnFullSpeed();
    }
    return bencher;
  }

  private constructor(harness: Harness, executor: Executor) {
    this.#harness = harness;
    this.#executor = executor;
    this.#timer = new Timer(executor);
  }

  /** Checks the output of the plan that a call would run and, unless it is wrong, times it. */
  async bench(suite: Suite, index: number): Promise<BenchCase> {
    const sample = suite.sample(index, this.#executor.profile);
    try {
      const timings = {};
      const outcome = sample.settled ?? (await attempt(() => this.#checkAndTime(sample, timings)));
      return this.#call("benchResult", { sample: sample.handle, outcome, ...timings }) as BenchCase;
    } finally {
      sample.close();
    }
  }

  async #checkAndTime(
    sample: Sample,
    timings: { kernel?: Timing; floor?: Timing },
  ): Promise<Outcome> {
    const plan = sample.plan();
    const { setCount, floors } = this.#call("timingSetup", { sample: sample.handle }) as {
      setCount: number;
      floors: Plan[];
    };
    let workspace = await Workspace.create(this.#harness, this.#executor, plan, sample, setCount);
    try {
      const outcome = await workspace.runChecked(sample);
      if (outcome.status === "failed" || plan.passes.length === 0) return outcome;
      const kernel = await this.#time("measure", [plan], workspace);

      workspace.destroy();
      workspace = await Workspace.create(
        this.#harness,
        this.#executor,
        at(floors, 0),
        undefined,
        setCount,
      );
      timings.floor = await this.#time("measureFastest", floors, workspace);
      timings.kernel = kernel;
      return outcome;
    } finally {
      workspace.destroy();
    }
  }

  async #time(method: string, plans: Plan[], workspace: Workspace): Promise<Timing> {
    const kernels = await Promise.all(plans.map((plan) => this.#bind(plan, workspace)));
    await this.#wakeClocks?.();
    const sampleSeconds = SAMPLE_SECONDS[this.#timer.hasTimestamps ? "timestamps" : "host"];
    const parameters = { sampleSeconds, kernels: kernels.length };
    return (await this.#follow(method, parameters, kernels)) as Timing;
  }

  /** A call for each set of tensors. */
  async #bind(plan: Plan, workspace: Workspace): Promise<BoundCall[]> {
    const program = await this.#executor.compile(plan);
    return this.#executor.checked(() => {
      const scratch = workspace.addScratch(plan);
      return workspace.sets.map((ports) => program.bind([...ports, ...scratch]));
    });
  }

  /** A driver lowers its clocks while the host prepares data. */
  async #learnFullSpeed(): Promise<void> {
    const plan = this.#call("busyPlan", {}) as Plan;
    const calls = await this.#bind(
      plan,
      await Workspace.create(this.#harness, this.#executor, plan),
    );
    let speed: unknown;
    this.#wakeClocks = async () => {
      speed = await this.#follow("wakeClocks", { speed }, [calls]);
    };
    await this.#wakeClocks();
  }

  /** Times the batches that a method asks for, until it has its answer. */
  async #follow(method: string, parameters: object, kernels: BoundCall[][]): Promise<unknown> {
    const times: number[] = [];
    for (;;) {
      const { batch, answer } = this.#call(method, { ...parameters, times }) as Step;
      if (!batch) return answer;
      times.push(await this.#timer.seconds(at(kernels, batch.kernel), batch.calls));
    }
  }

  #call(command: string, parameters: object): unknown {
    return this.#harness.planner.wasm.call(command, parameters);
  }
}
