// Emscripten's JavaScript for bindings/. Pointers and handles are unsigned numbers.
declare module 'emscripten-glue' {
  /** A function that can fail gives -1, and `lastError` then says why. */
  export interface Bindings {
    lastError(): { code: import('./errors.ts').ErrorCode; message: string };
    dtypeName(dtype: number): import('./dtypes.ts').DType;
    inputDtype(model: number, input: number): number;
    resizeThreadPool(threads: number): number;

    createLoader(request: import('./protocol.ts').LoadRequest): number;
    /** Gives the model, or 0 while there is work left. */
    advanceLoader(loader: number, ms: number): number;
    destroyLoader(loader: number): void;
    describeModel(model: number): import('./protocol.ts').Ports;
    destroyModel(model: number): void;

    createRun(model: number): number;
    /** Gives room for this many int64, which `setInput` and `startRun` read their lists from. */
    reserveList(length: number): number;
    /** Gives the address to copy the data to. A rank of -1 leaves the shape to the model. */
    setInput(run: number, index: number, dtype: number, rank: number, length: number): number;
    startRun(run: number, outputCount: number, threads: number, profile: boolean): number;
    /** Gives 1 once the run is complete. */
    advanceRun(run: number, ms: number): number;
    /** Gives the address of five words: dtype, rank, shape's address, data's address, bytes. */
    describeOutput(run: number, index: number): number;
    describeSteps(run: number): import('./protocol.ts').ProfileStep[];
    destroyRun(run: number): void;

    PThread: {
      unusedWorkers: unknown[];
      loadWasmModuleToWorker(worker: unknown): Promise<unknown>;
    };
  }

  export default function createBindings(settings: {
    wasmMemory?: WebAssembly.Memory;
    instantiateWasm?(
      imports: WebAssembly.Imports,
      done: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
    ): void;
    /** Makes this a thread of the pool, which takes its orders from there. */
    poolPort?: import('./protocol.ts').Endpoint;
  }): Promise<Bindings>;
}
