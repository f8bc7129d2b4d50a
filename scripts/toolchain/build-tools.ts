import { dirname, join } from 'node:path';
import { findProgram, ScriptError } from '../command.ts';
import { conda, condaAdvice, condaPrefix } from './conda.ts';

export interface BuildTools {
  cmake: string;
  ninja: string;
  /** Holds bin/flatc and include/flatbuffers. */
  flatbuffersPrefix: string;
  ccache: string | undefined;
}

function systemTools(): BuildTools {
  const [cmake, ninja, flatc] = ['cmake', 'ninja', 'flatc'].map((name) => findProgram(name));
  if (!cmake || !ninja || !flatc) {
    throw new ScriptError(
      `The build needs CMake 3.25 or later, Ninja and FlatBuffers. ${condaAdvice} Or install ` +
        'them yourself (on Debian: cmake ninja-build flatbuffers-compiler libflatbuffers-dev).',
    );
  }
  return {
    cmake,
    ninja,
    flatbuffersPrefix: dirname(dirname(flatc)),
    ccache: findProgram('ccache'),
  };
}

export async function buildTools(): Promise<BuildTools> {
  if (!conda) return systemTools();
  const packages = ['cmake=4.4', 'ninja=1.13', 'flatbuffers=25.12.19', 'ccache=4.14'];
  const prefix = await condaPrefix('build', packages);
  return {
    cmake: join(prefix, 'bin/cmake'),
    ninja: join(prefix, 'bin/ninja'),
    flatbuffersPrefix: prefix,
    ccache: join(prefix, 'bin/ccache'),
  };
}

/** The prefix of what the C++ tests and the linters need beyond the engine's build. */
export function nativeTools(): Promise<string> {
  const llvm = ['clangxx', 'compiler-rt', 'clang-tools', 'llvm-tools', 'lld'];
  const libraries = ['gtest=1.18', 'simde=0.8.2'];
  return condaPrefix('native', [...llvm.map((name) => `${name}=22`), ...libraries, 'ruff=0.16']);
}
