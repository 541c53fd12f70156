import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  logLevel: "warn",
  worker: { format: "es" },
  build: {
    // The Content-Security-Policy allows no data: URL.
    assetsInlineLimit: 0,
    // The WebAssembly module is in a script.
    chunkSizeWarningLimit: 2000,
    // Those with WebGPU and the light-dark() of CSS.
    target: ["chrome123", "firefox141", "safari26"],
    reportCompressedSize: false,
    rolldownOptions: { checks: { bundlerTimings: false } },
  },
  preview: { host: "localhost" },
});
