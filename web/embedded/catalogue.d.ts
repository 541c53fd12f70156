// For the page and the tests. It is not in the npm package.
import type { Files } from "./builtins.js";

export const operators: readonly { op: string; description: string }[];

/** By id: loads a built-in package's test.json and bench.json, for `Planner.addBuiltinFiles`. */
export const caseFiles: ReadonlyMap<string, () => Promise<{ default: Files }>>;
