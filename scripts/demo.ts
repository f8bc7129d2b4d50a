import { runScript, ScriptError } from './command.ts';
import { buildPackage } from './package.ts';
import { runInModernNode } from './toolchain/node.ts';

const programs = ['serve', 'embed-folder', 'detect-voice', 'generate-text'];

await runScript(async () => {
  const args = process.argv.slice(2);
  const name = /^[^-]/.test(args[0] ?? '') ? args.shift() : 'serve';
  if (!programs.some((program) => program === name)) {
    throw new ScriptError(`There is no demo "${name}". The demos are ${programs.join(', ')}.`);
  }
  await buildPackage();
  await runInModernNode(`examples/${name}.ts`, args);
});
