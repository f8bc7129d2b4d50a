// The package's entry for Node. It has no top-level await, so `require` works too.
import { availableParallelism } from 'node:os';
import { isMainThread } from 'node:worker_threads';
import { convertModel } from '../api/convert.ts';
import { inspectModel } from '../api/inspect.ts';
import type { Inspection, InspectOptions } from '../api/inspection-types.ts';
import { loadModel } from '../api/load.ts';
import type { ConvertOptions, LoadOptions, Model, ModelSource } from '../api/types.ts';
import { compile } from '../client/compile.ts';
import type { Platform } from '../client/platform.ts';
import { findBeside, readFile } from './files.ts';
import { spawn } from './spawn.ts';

export { SiskinError } from '../engine/index.ts';

const platform: Platform = {
  isMainThread,
  canUseThreads: () => true,
  cores: availableParallelism,
  spawn,
  readFile,
  findBeside,
};

export const load = (source: ModelSource, options?: LoadOptions): Promise<Model> =>
  loadModel(platform, source, options);

export const convert = (source: ModelSource, options?: ConvertOptions): Promise<Uint8Array> =>
  convertModel(platform, source, options);

export const inspect = (source: ModelSource, options?: InspectOptions): Promise<Inspection> =>
  inspectModel(platform, source, options);

export const compileEngine = (location?: string | URL): Promise<WebAssembly.Module> =>
  compile(platform, location?.toString());
