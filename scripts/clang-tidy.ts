import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { buildNative } from './cmake.ts';
import { capture, ScriptError } from './command.ts';
import { projectFiles } from './project-files.ts';
import { nativeTools } from './toolchain/build-tools.ts';

/** Checks the C++ of the native build, which must exist for its precompiled headers. */
export async function runClangTidy() {
  const program = join(await nativeTools(), 'bin/clang-tidy');
  const folder = await buildNative();
  const waiting = (await projectFiles('cc')).filter((path) => /^(src|tests)\//.test(path));
  let failed = 0;
  const work = async () => {
    for (let path = waiting.pop(); path; path = waiting.pop()) {
      await capture(program, ['--quiet', '-p', folder, path]).catch((error: Error) => {
        console.error(error.message);
        failed++;
      });
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failed > 0) throw new ScriptError(`clang-tidy found faults in ${failed} file(s).`);
}
