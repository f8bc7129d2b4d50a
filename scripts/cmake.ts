import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { cacheRoot, withLock } from './cache.ts';
import { capture, projectRoot, run } from './command.ts';
import { buildTools, nativeTools } from './toolchain/build-tools.ts';
import { emscripten } from './toolchain/emscripten.ts';
import { thirdPartySources } from './toolchain/sources.ts';

export const buildRoot = join(projectRoot, 'build');

export type Simd = 'plain' | 'relaxed';

interface Configuration {
  folder: string;
  variables: Record<string, string>;
  env: Record<string, string>;
}

/** Starts the folder afresh if its settings have changed, as CMake cannot switch compilers. */
async function configure({ folder, variables, env }: Configuration) {
  const tools = await buildTools();
  const definitions = Object.entries({
    CMAKE_MAKE_PROGRAM: tools.ninja,
    SISKIN_SOURCES: await thirdPartySources(),
    SISKIN_FLATBUFFERS: tools.flatbuffersPrefix,
    ...variables,
  }).map(([name, value]) => `-D${name}=${value}`);
  const args = ['-S', projectRoot, '-B', folder, '-G', 'Ninja', ...definitions];
  const stamp = join(folder, 'configured-with.txt');
  if (existsSync(stamp) && (await readFile(stamp, 'utf8')) === args.join('\n')) return;
  console.error(`Configuring ${folder}`);
  await rm(folder, { recursive: true, force: true });
  await capture(tools.cmake, args, { env });
  await writeFile(stamp, args.join('\n'));
}

async function build(configuration: Configuration, targets: string[]): Promise<string> {
  const { folder, env } = configuration;
  const { ninja } = await buildTools();
  await withLock(folder, async () => {
    await configure(configuration);
    const jobs = `-j${availableParallelism()}`;
    await run(ninja, ['-C', folder, '-k0', jobs, ...targets], { env });
  });
  return folder;
}

function ccacheSettings(compiler: string) {
  return {
    CCACHE_DIR: join(cacheRoot, 'objects'),
    CCACHE_BASEDIR: projectRoot,
    CCACHE_COMPILERTYPE: 'clang',
    CCACHE_COMPILERCHECK: `string:${compiler}`,
    CCACHE_DEPEND: '1',
    CCACHE_SLOPPINESS: 'pch_defines,time_macros',
    CCACHE_MAXSIZE: '2G',
  };
}

/** Builds one WebAssembly engine and returns its build folder. */
export async function buildEngine(
  simd: Simd,
  { quickLink = false, targets = [] as string[] } = {},
) {
  const { root, env } = await emscripten();
  const version = await readFile(join(root, 'emscripten-version.txt'), 'utf8');
  const { ccache = '' } = await buildTools();
  const configuration = {
    folder: join(buildRoot, quickLink ? `${simd}-dev` : simd),
    variables: {
      CMAKE_TOOLCHAIN_FILE: join(root, 'cmake/Modules/Platform/Emscripten.cmake'),
      CMAKE_C_COMPILER_LAUNCHER: ccache,
      CMAKE_CXX_COMPILER_LAUNCHER: ccache,
      SISKIN_CACHE: cacheRoot,
      SISKIN_SIMD: simd,
      SISKIN_QUICK_LINK: quickLink ? 'ON' : 'OFF',
    },
    env: { ...env, ...ccacheSettings(`${root} ${version}`) },
  };
  return build(configuration, targets);
}

/** Builds natively under sanitizers, by default the C++ tests and the fuzzer, and returns the build folder. */
export async function buildNative(targets: string[] = []) {
  const prefix = await nativeTools();
  const { ccache = '' } = await buildTools();
  const variables = {
    CMAKE_C_COMPILER_LAUNCHER: ccache,
    CMAKE_CXX_COMPILER_LAUNCHER: ccache,
    CMAKE_C_COMPILER: join(prefix, 'bin/clang'),
    CMAKE_CXX_COMPILER: join(prefix, 'bin/clang++'),
    CMAKE_PREFIX_PATH: prefix,
  };
  return build(
    { folder: join(buildRoot, 'native'), variables, env: ccacheSettings(prefix) },
    targets,
  );
}
