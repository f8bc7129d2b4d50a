// Emscripten's JavaScript for bindings/.
declare module 'emscripten-glue' {
  export default function createBindings(settings: {
    wasmMemory?: WebAssembly.Memory;
    instantiateWasm?(
      imports: WebAssembly.Imports,
      done: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
    ): void;
    /** Makes this a thread of the pool, which takes its orders from there. */
    poolPort?: import('./protocol.ts').Endpoint;
  }): Promise<import('./bindings.ts').Bindings>;
}
