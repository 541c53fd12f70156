// The page's side of its workers: one that plans, and one for each run, which Cancel ends.
import { type Remote, wrap } from "comlink";

import url from "./engine.worker.ts?worker&url";
import type { Planner } from "./planner.ts";
import type { Runner } from "./runner.ts";

export interface Started<Api> {
  api: Remote<Api>;
  /** Rejects if the worker cannot load, which would leave its calls unanswered. */
  failure: Promise<never>;
  terminate(): void;
}

function start<Api>(name: "planner" | "runner"): Started<Api> {
  // A worker keeps the page's Content-Security-Policy only if it is started from a blob.
  const source = `import ${JSON.stringify(new URL(url, location.href).href)};`;
  const blobUrl = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(blobUrl, { type: "module", name });
  const failure = new Promise<never>((_, reject) => {
    worker.addEventListener("error", (event) => {
      reject(new Error(`The page's worker failed: ${event.message || `cannot load ${url}`}`));
    });
  });
  return {
    api: wrap<Api>(worker),
    failure,
    terminate() {
      worker.terminate();
      URL.revokeObjectURL(blobUrl);
    },
  };
}

export const { api: planner, failure: plannerFailure } = start<Planner>("planner");

export function startRunner(): Started<Runner> {
  return start<Runner>("runner");
}
