// Each worker has its own copy of this module's state.
import { loadHarness, type Suite } from "../../../harness/index.ts";
import type { CaseKind, CaseRef } from "./types.ts";

export const loadingHarness = loadHarness();

const suites = new Map<string, Suite | undefined>();

async function findSuite(op: string, kind: CaseKind): Promise<Suite | undefined> {
  const key = `${kind}/${op}`;
  if (!suites.has(key)) suites.set(key, await (await loadingHarness).openSuite(op, kind));
  return suites.get(key);
}

export async function casesOf(op: string, kind: CaseKind): Promise<CaseRef[]> {
  const cases = (await findSuite(op, kind))?.cases ?? [];
  return cases.map(({ name, preset }, index) => ({ op, kind, index, name, preset }));
}

export async function suiteOf({ op, kind }: CaseRef): Promise<Suite> {
  const suite = await findSuite(op, kind);
  if (!suite) throw new Error(`${op} has no ${kind}.json`);
  return suite;
}
