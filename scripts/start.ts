import { runScript } from './command.ts';
import { buildPackage } from './package.ts';
import { runInModernNode } from './toolchain/node.ts';

await runScript(async () => {
  const args = process.argv.slice(2);
  await buildPackage();
  await runInModernNode(`examples/${args.length > 0 ? 'run-model' : 'rank-sentences'}.ts`, args);
});
