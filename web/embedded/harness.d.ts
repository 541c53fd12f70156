/** The WebAssembly module of web/harness, for `Wasm.load`. It is not in the npm package. */
declare const packed: string;
export default packed;
