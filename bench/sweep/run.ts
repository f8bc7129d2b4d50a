import { runScript } from '../../scripts/command.ts';
import { buildPackage } from '../../scripts/package.ts';
import { runInModernNode } from '../../scripts/toolchain/node.ts';

await runScript(async () => {
  const args = process.argv.slice(2);
  if (!args.includes('--no-build')) await buildPackage();
  await runInModernNode('bench/sweep/sweep.ts', args);
});
