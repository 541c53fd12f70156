// Writes the modules of web/embedded/ from kernels/ and the WebAssembly modules that are named.
// All of it becomes JavaScript, which any bundler can split and any page can load lazily.
import * as fs from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { gzipSync } from "node:zlib";

import { Wasm } from "../src/wasm.ts";

const kernels = join(import.meta.dirname, "../../kernels");
const embedded = join(import.meta.dirname, "../embedded");
const quote = JSON.stringify;

function filesUnder(folder: string): string[] {
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .sort();
}

function pack(wasmFile: string): string {
  return gzipSync(fs.readFileSync(wasmFile), { level: 9 }).toString("base64");
}

function textsOf(paths: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    paths.map((path) => [path, fs.readFileSync(join(kernels, path), "utf8")]),
  );
}

/** A module that gives these files, and those of the modules in `parts`. */
function filesModule(paths: readonly string[], parts: readonly string[] = []): string {
  const imports = parts.map((part, index) => `import part${index} from "../${part}";\n`);
  const spreads = parts.map((_, index) => `...part${index},`);
  return `${imports.join("")}export default {${spreads.join("")}...${quote(textsOf(paths))}};\n`;
}

function loaders(folder: string, ids: readonly string[]): string {
  const rows = ids.map((id) => `[${quote(id)}, () => import("./${folder}/${id}.js")],\n`);
  return `new Map([\n${rows.join("")}])`;
}

/** The shared files, in groups that the same packages use, so that none is fetched twice or idly. */
function groupByUsers(used: ReadonlyMap<string, readonly string[]>): string[][] {
  const groups = new Map<string, string[]>();
  const shared = new Set([...used.values()].flat().filter((path) => path.startsWith("common/")));
  for (const path of [...shared].sort()) {
    const users = [...used.keys()].filter((id) => used.get(id)?.includes(path)).join();
    groups.set(users, [...(groups.get(users) ?? []), path]);
  }
  return [...groups.values()];
}

/** The planner tells which files each package reads. */
function packageModules(planner: Wasm): Map<string, string> {
  const paths = filesUnder(kernels);
  const isCases = (path: string) => /\/(test|bench)\.json$/.test(path);
  const ids = paths.filter((path) => basename(path) === "manifest.json").map(dirname);
  planner.call("addBuiltinFiles", textsOf(paths.filter((path) => !isCases(path))));
  const used = new Map(
    ids.map((id) => [id, planner.call("filesUsed", { package: id }) as string[]]),
  );

  const modules = new Map<string, string>();
  const groupOf = new Map<string, string>();
  for (const group of groupByUsers(used)) {
    const name = `${group[0]?.replace(/\./g, "-")}.js`;
    modules.set(name, filesModule(group));
    for (const path of group) groupOf.set(path, name);
  }
  for (const [id, files] of used) {
    const parts = new Set(files.flatMap((path) => groupOf.get(path) ?? []));
    const own = files.filter((path) => !groupOf.has(path));
    modules.set(`packages/${id}.js`, filesModule(own, [...parts]));
    modules.set(
      `cases/${id}.js`,
      filesModule(paths.filter((p) => isCases(p) && dirname(p) === id)),
    );
  }

  const operators = ids.map((op) => {
    const manifest = planner.call("manifest", { package: op }) as { description?: string };
    return { op, description: manifest.description ?? "" };
  });
  modules.set("builtins.js", `export const builtins = ${loaders("packages", ids)};\n`);
  modules.set(
    "catalogue.js",
    `export const operators = ${quote(operators)};\n` +
      `export const caseFiles = ${loaders("cases", ids)};\n`,
  );
  return modules;
}

const [plannerFile, ...otherFiles] = process.argv.slice(2);
if (!plannerFile) throw new Error("usage: embed.ts planner.wasm [OTHER.wasm...]");
const modules = packageModules(await Wasm.load(pack(plannerFile)));
for (const file of [plannerFile, ...otherFiles]) {
  modules.set(`${basename(file, ".wasm")}.js`, `export default "${pack(file)}";\n`);
}

for (const stale of filesUnder(embedded)) {
  if (stale.endsWith(".js") && !modules.has(stale)) fs.rmSync(join(embedded, stale));
}
for (const [name, text] of modules) {
  fs.mkdirSync(dirname(join(embedded, name)), { recursive: true });
  fs.writeFileSync(join(embedded, name), text);
}
