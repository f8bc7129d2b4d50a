import { realpath } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { cachedFolder } from '../cache.ts';
import { capture, findProgram, run } from '../command.ts';
import { conda, condaPrefix } from './conda.ts';

// No other version will do, as bindings/ replaces parts of Emscripten's JavaScript library.
const version = '4.0.9';

export interface Emscripten {
  /** The folder of emcc.py. */
  root: string;
  env: Record<string, string>;
}

async function fromPath(): Promise<Emscripten | undefined> {
  const emcc = findProgram('emcc');
  if (!emcc || (await capture(emcc, ['-dumpversion'])).split(/[-\s]/)[0] !== version)
    return undefined;
  const emConfig = join(dirname(await realpath(emcc)), 'em-config');
  return { root: (await capture(emConfig, ['EMSCRIPTEN_ROOT'])).trim(), env: {} };
}

async function fromConda(): Promise<Emscripten> {
  const prefix = await condaPrefix('emscripten', [
    `emscripten=${version}`,
    'clang=21',
    'nodejs=24',
  ]);
  // The Binaryen that conda-forge pairs with this Emscripten lacks a flag that emcc passes.
  const binaryen = await condaPrefix('binaryen', ['binaryen=121']);
  return {
    root: join(prefix, 'lib', `emscripten-${version}`),
    env: {
      PATH: [join(prefix, 'bin'), process.env.PATH].join(delimiter),
      EM_BINARYEN_ROOT: binaryen,
    },
  };
}

async function fromEmsdk(): Promise<Emscripten> {
  const sdk = await cachedFolder('tools/emsdk', version, async (folder) => {
    const url = 'https://github.com/emscripten-core/emsdk';
    await run('git', ['clone', '--depth=1', `--branch=${version}`, url, folder]);
    for (const step of ['install', 'activate']) await run(join(folder, 'emsdk'), [step, version]);
  });
  return { root: join(sdk, 'upstream/emscripten'), env: {} };
}

export async function emscripten(): Promise<Emscripten> {
  return (await fromPath()) ?? (conda ? fromConda() : fromEmsdk());
}
