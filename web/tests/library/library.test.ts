// One process, so that all of these share one browser.
await import("./calls.ts");
await import("./storage.ts");
await import("./errors.ts");
await import("./hub.ts");
await import("./plans.ts");
await import("./packed.ts");
