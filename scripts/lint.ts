// `npm run lint` runs every check, and `npm run lint -- NAME...` those named.
import { join } from 'node:path';
import { runClangTidy } from './clang-tidy.ts';
import { packageProgram, run, runScript, ScriptError } from './command.ts';
import { checkLayers } from './layers.ts';
import { buildPackage } from './package.ts';
import { projectFiles } from './project-files.ts';
import { nativeTools } from './toolchain/build-tools.ts';

async function runNativeTool(name: string, args: string[]) {
  await run(join(await nativeTools(), 'bin', name), args);
}

const checks: Record<string, () => Promise<void>> = {
  layers: checkLayers,
  biome: () => run(packageProgram('biome'), ['check', '--error-on-warnings']),
  async tsc() {
    // The examples and the benchmark use the package's declarations.
    await buildPackage();
    for (const project of ['.', 'web']) await run(packageProgram('tsc'), ['-p', project]);
  },
  async ruff() {
    if ((await projectFiles('py')).length === 0) return;
    await runNativeTool('ruff', ['check', '--quiet']);
    await runNativeTool('ruff', ['format', '--check', '--quiet']);
  },
  'clang-format': async () =>
    runNativeTool('clang-format', ['--dry-run', '--Werror', ...(await projectFiles('h', 'cc'))]),
  'clang-tidy': runClangTidy,
};

await runScript(async () => {
  const known = Object.keys(checks);
  const names = process.argv.length > 2 ? process.argv.slice(2) : known;
  const failed: string[] = [];
  for (const name of names) {
    const check = checks[name];
    if (!check) throw new ScriptError(`There is no check "${name}", only ${known.join(', ')}.`);
    console.error(`Checking: ${name}`);
    await check().catch((error: Error) => {
      console.error(error.message);
      failed.push(name);
    });
  }
  if (failed.length > 0) {
    throw new ScriptError(`Failed: ${failed.join(', ')}. \`npm run format\` mends the layout.`);
  }
});
