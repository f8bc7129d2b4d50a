export interface Env {
  logLevel: 'verbose' | 'info' | 'warning' | 'error' | 'fatal';
  debug?: boolean;
  /** Without `web`: transformers.js would take that as a reason to download ONNX Runtime's engine. */
  versions: { common: string };
  wasm: {
    /** 0 or none leaves the number to the machine. */
    numThreads?: number;
    /** Runs sessions in a worker. */
    proxy?: boolean;
    /** `wasmPaths` and the like are about ONNX Runtime's own files, and have no effect. */
    [other: string]: unknown;
  };
  webgl: Record<string, unknown>;
  webgpu: Record<string, unknown>;
}

export const env: Env = {
  logLevel: 'warning',
  versions: { common: '1.30.0' },
  wasm: {},
  webgl: {},
  webgpu: {},
};
