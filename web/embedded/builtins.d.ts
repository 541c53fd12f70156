// web/tools/embed.ts writes the modules of this folder.

/** Texts, by their paths under kernels/. */
export type Files = Readonly<Record<string, string>>;

/** By id: loads the manifest and the templates of a built-in package, with those that it shares. */
export const builtins: ReadonlyMap<string, () => Promise<{ default: Files }>>;
