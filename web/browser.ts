// The package's entry for pages, workers and worklets.
import { convertModel } from './api/convert.ts';
import { inspectModel } from './api/inspect.ts';
import type { Inspection, InspectOptions } from './api/inspection-types.ts';
import { loadModel } from './api/load.ts';
import type { ConvertOptions, LoadOptions, Model, ModelSource } from './api/types.ts';
import { compile } from './client/compile.ts';
import { inlineCopy } from './client/files.ts';
import type { Platform } from './client/platform.ts';
import { whenListening } from './engine/index.ts';

export type * from './api/inspection-types.ts';
export type * from './api/types.ts';
export { SiskinError } from './engine/index.ts';

let workerBlobUrl: string | undefined;

async function spawn() {
  try {
    // Bundlers find the worker file only while this expression stays literal.
    return await whenListening(
      new Worker(new URL('./siskin-worker.js', import.meta.url), {
        type: 'module',
        name: 'siskin-engine',
      }),
    );
  } catch {
    // The file is on another origin, or a bundler left it behind.
    workerBlobUrl ??= URL.createObjectURL(
      new Blob([await inlineCopy('worker')], { type: 'text/javascript' }),
    );
    return whenListening(new Worker(workerBlobUrl, { type: 'module', name: 'siskin-engine' }));
  }
}

const isMainThread = 'document' in globalThis;

const platform: Platform = {
  isMainThread,
  // The thread that runs a model waits for the others, which a page's main thread must never do.
  canUseThreads: (inWorker) => globalThis.crossOriginIsolated && (inWorker || !isMainThread),
  cores: () => globalThis.navigator?.hardwareConcurrency ?? 1,
  spawn,
};

/** Loads a model. The format is told from the bytes. */
export const load = (source: ModelSource, options?: LoadOptions): Promise<Model> =>
  loadModel(platform, source, options);

/** Optimizes a model, and gives it as the bytes of a .siskin file, which loads faster. */
export const convert = (source: ModelSource, options?: ConvertOptions): Promise<Uint8Array> =>
  convertModel(platform, source, options);

/** Lists a model's nodes and values, also where it cannot run. */
export const inspect = (source: ModelSource, options?: InspectOptions): Promise<Inspection> =>
  inspectModel(platform, source, options);

/** Compiles an engine, by default the best for this machine, for a thread that cannot fetch. */
export const compileEngine = (location?: string | URL): Promise<WebAssembly.Module> =>
  compile(platform, location?.toString());
