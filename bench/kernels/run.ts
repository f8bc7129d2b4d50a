import { join } from 'node:path';
import { buildEngine } from '../../scripts/cmake.ts';
import { run, runScript } from '../../scripts/command.ts';
import { nodeBinary } from '../../scripts/toolchain/node.ts';

await runScript(async () => {
  const targets = ['kernel_bench', 'integer_bench'];
  const folder = await buildEngine('relaxed', { quickLink: true, targets });
  const node = await nodeBinary(24);
  const program = (target: string) => join(folder, `bench/kernels/${target}.cjs`);
  for (const target of targets) await run(node, [program(target)]);
  if (process.arch === 'x64') await run(node, ['--no-enable-avx-vnni', program('integer_bench')]);
});
