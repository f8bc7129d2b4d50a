import { join } from 'node:path';
import { buildNative } from './cmake.ts';
import { run } from './command.ts';
import { nativeTools } from './toolchain/build-tools.ts';
import { nodeBinary } from './toolchain/node.ts';

export async function sanitizerSettings() {
  return {
    ASAN_SYMBOLIZER_PATH: join(await nativeTools(), 'bin/llvm-symbolizer'),
    // A failed allocation is an error that the engine reports, and so one to test.
    ASAN_OPTIONS: 'allocator_may_return_null=1',
    UBSAN_OPTIONS: 'print_stacktrace=1',
  };
}

export async function runGoogleTest(args: string[] = []) {
  const tests = join(await buildNative(), 'siskin_tests');
  await run(tests, ['--gtest_brief=1', ...args], { env: await sanitizerSettings() });
}

/** Runs under Node 24, which has both engines. */
export async function runJest(args: string[] = [], { slow = false } = {}) {
  const flags = ['--experimental-vm-modules', '--disable-warning=ExperimentalWarning'];
  await run(await nodeBinary(24), [...flags, 'node_modules/jest/bin/jest.js', ...args], {
    env: slow ? { SISKIN_SLOW_TESTS: '1' } : {},
  });
}
