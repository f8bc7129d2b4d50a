// The package's entry for Node. It has no top-level await, so `require` works too.
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { isMainThread } from 'node:worker_threads';
import { loadModel } from '../api/load.ts';
import type { LoadOptions, Model, ModelSource } from '../api/types.ts';
import { compile } from '../client/compile.ts';
import type { Platform } from '../client/platform.ts';
import { spawn } from './spawn.ts';

export { SiskinError } from '../engine/index.ts';

const platform: Platform = {
  isMainThread,
  canUseThreads: () => true,
  cores: availableParallelism,
  spawn,
  readFile(location, signal) {
    const text = `${location}`;
    if (/^(https?|data|blob):/i.test(text)) return undefined;
    return readFile(/^file:/i.test(text) ? new URL(text) : text, { signal });
  },
};

export const load = (source: ModelSource, options?: LoadOptions): Promise<Model> =>
  loadModel(platform, source, options);

export const compileEngine = (): Promise<WebAssembly.Module> => compile(platform);
