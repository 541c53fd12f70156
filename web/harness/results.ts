// The parts of what `wgk test --json` prints. docs/testing.md explains them.
import { WgkError } from "../src/error.ts";

export type Status = "skipped" | "passed" | "unchecked" | "failed";

export interface Outcome {
  status: Status;
  /** Why, unless it passed. */
  detail: string | null;
}

export interface TestRun extends Outcome {
  variant: string | null;
  without_subgroups: boolean;
}

export interface TestResult extends Outcome {
  op: string;
  name: string;
  file: string;
  runs: TestRun[];
}

/** The variants of a package that no case ran on. */
export interface Coverage {
  op: string;
  unreached: string[];
  unavailable: string[];
}

/** An error is the action's failure, but for a lost device, on which no other case can run. */
export async function attempt(action: () => Promise<Outcome>): Promise<Outcome> {
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof WgkError) || error.kind === "device") throw error;
    return { status: "failed", detail: error.message };
  }
}
