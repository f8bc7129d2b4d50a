import { runScript } from '../scripts/command.ts';
import { buildPackage } from '../scripts/package.ts';
import { runInModernNode } from '../scripts/toolchain/node.ts';

await runScript(async () => {
  const args = process.argv.slice(2);
  if (!args.includes('--no-build') && !args.includes('--help')) await buildPackage();
  await runInModernNode('bench/profile-steps.ts', args);
});
