import { join } from "node:path";

import { webRoot } from "../support/browser.ts";

/** Set by `./dev test-web-full`. */
export const isFullRun = process.env.WGK_FULL_RUN === "1";

export function nativeProgram(name: string): string {
  return join(webRoot, "../build/bin", name);
}
