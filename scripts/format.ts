import { join } from 'node:path';
import { packageProgram, run, runScript } from './command.ts';
import { projectFiles } from './project-files.ts';
import { nativeTools } from './toolchain/build-tools.ts';

await runScript(async () => {
  const tools = join(await nativeTools(), 'bin');
  await run(join(tools, 'clang-format'), ['-i', ...(await projectFiles('h', 'cc'))]);
  await run(join(tools, 'ruff'), ['format', '--quiet']);
  await run(packageProgram('biome'), ['check', '--write', '--linter-enabled=false']);
});
