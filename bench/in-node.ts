// Builds, then runs the benchmark that is named first in a Node that has relaxed SIMD.
import { runScript } from '../scripts/command.ts';
import { buildPackage } from '../scripts/package.ts';
import { runInModernNode } from '../scripts/toolchain/node.ts';

await runScript(async () => {
  const [script = '', ...args] = process.argv.slice(2);
  if (!args.includes('--no-build') && !args.includes('--help')) await buildPackage();
  await runInModernNode(script, args);
});
