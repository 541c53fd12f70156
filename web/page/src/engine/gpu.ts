import type { DeviceProfile } from "../../../src/plan.ts";
import type { Gpu } from "./types.ts";

/** Each browser's user agent also names those after it. */
const BROWSERS = { Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Version: "Safari" };

/** Its shader compiler is what a page can know of the driver. */
function browserName(): string {
  for (const [token, name] of Object.entries(BROWSERS)) {
    const version = new RegExp(`${token}/(\\d+)`).exec(navigator.userAgent)?.[1];
    if (version) return `${name} ${version}`;
  }
  return "a browser";
}

export function describeGpu({ name, vendor, features, isFallbackAdapter }: DeviceProfile): Gpu {
  const clock = features.includes("timestamp-query") ? "" : ", timed by the host's clock";
  const type = isFallbackAdapter ? "software" : "unknown";
  return {
    adapter: { name, vendor, driver: browserName() + clock, backend: "webgpu", type },
    features,
  };
}
