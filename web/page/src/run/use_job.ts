import type { Remote } from "comlink";
import { useRef, useState } from "preact/hooks";

import { messageOf } from "../../../src/error.ts";
import { startRunner } from "../engine/client.ts";
import type { Runner } from "../engine/runner.ts";
import type { CaseKind, CaseRef, Gpu, Selection } from "../engine/types.ts";

interface Progress<Result> {
  phase: "idle" | "running" | "finished" | "cancelled" | "stopped";
  gpu?: Gpu;
  /** Empty until they are known. The one after the last result is running. */
  cases: CaseRef[];
  results: Result[];
  /** Why it stopped. */
  error?: string;
}

/** A run of tests or benchmarks, in a worker and on a device of its own. */
export interface Job<Result> extends Progress<Result> {
  kind: CaseKind;
  start(selection: Selection): void;
  cancel(): void;
}

export function useJob<Result>(
  kind: CaseKind,
  runCase: (runner: Remote<Runner>, item: CaseRef) => Promise<Result>,
): Job<Result> {
  const [progress, setProgress] = useState<Progress<Result>>({
    phase: "idle",
    cases: [],
    results: [],
  });
  const stop = useRef<() => void>(undefined);
  const update = (changes: Partial<Progress<Result>>): void => {
    setProgress((before) => ({ ...before, ...changes }));
  };

  const work = async (runner: Remote<Runner>, selection: Selection): Promise<"finished"> => {
    const [gpu, cases] = await Promise.all([runner.open(), runner.select(kind, selection)]);
    update({ gpu, cases });
    let results: Result[] = [];
    for (const item of cases) {
      results = [...results, await runCase(runner, item)];
      update({ results });
    }
    return "finished";
  };

  const run = async (selection: Selection): Promise<void> => {
    setProgress({ phase: "running", cases: [], results: [] });
    const worker = startRunner();
    const cancelled = new Promise<"cancelled">((resolve) => {
      stop.current = () => {
        resolve("cancelled");
      };
    });
    try {
      update({
        phase: await Promise.race([work(worker.api, selection), worker.failure, cancelled]),
      });
    } catch (error) {
      update({ phase: "stopped", error: messageOf(error) });
    } finally {
      // The only way to interrupt a reference, which may compute for minutes.
      worker.terminate();
    }
  };

  return {
    ...progress,
    kind,
    start: (selection) => void run(selection),
    cancel: () => stop.current?.(),
  };
}
