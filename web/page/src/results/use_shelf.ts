import { useState } from "preact/hooks";

import { messageOf } from "../../../src/error.ts";
import type { Run } from "./comparison.ts";
import { MOST_SERIES } from "./log_plot.tsx";
import { readResultFile } from "./read_result_file.ts";

/** The runs under comparison. The first is the baseline. */
export interface Shelf {
  runs: Run[];
  /** Of the latest addition. */
  errors: string[];
  add(run: Run): void;
  addFiles(files: File[]): void;
  remove(run: Run): void;
  makeBaseline(run: Run): void;
}

type State = Pick<Shelf, "runs" | "errors">;

function withError(state: State, error: string): State {
  return { ...state, errors: [...state.errors, error] };
}

function withRun(state: State, { label, file }: Run): State {
  if (state.runs.length === MOST_SERIES) {
    return withError(state, `${label}: at most ${MOST_SERIES} runs fit. Remove one first.`);
  }
  let unique = label;
  for (let copy = 2; state.runs.some((run) => run.label === unique); ++copy) {
    unique = `${label} (${copy})`;
  }
  return { ...state, runs: [...state.runs, { label: unique, file }] };
}

export function useShelf(): Shelf {
  const [state, setState] = useState<State>({ runs: [], errors: [] });
  const rearrange = (change: (runs: Run[]) => Run[]): void => {
    setState(({ runs }) => ({ runs: change(runs), errors: [] }));
  };
  const readInOrder = async (files: File[]): Promise<void> => {
    for (const source of files) {
      try {
        const file = await readResultFile(source);
        setState((before) => withRun(before, { label: source.name, file }));
      } catch (error) {
        setState((before) => withError(before, messageOf(error)));
      }
    }
  };
  return {
    ...state,
    add(run) {
      setState(({ runs }) => withRun({ runs, errors: [] }, run));
    },
    addFiles(files) {
      rearrange((runs) => runs);
      void readInOrder(files);
    },
    remove(run) {
      rearrange((runs) => runs.filter((other) => other !== run));
    },
    makeBaseline(run) {
      rearrange((runs) => [run, ...runs.filter((other) => other !== run)]);
    },
  };
}
