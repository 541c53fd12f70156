/** The planner's WebAssembly module, for `Wasm.load`. */
declare const packed: string;
export default packed;
