import { join } from 'node:path';
import { buildEngine } from '../../scripts/cmake.ts';
import { run, runScript } from '../../scripts/command.ts';
import { nodeBinary } from '../../scripts/toolchain/node.ts';

await runScript(async () => {
  const folder = await buildEngine('relaxed', { quickLink: true, targets: ['kernel_bench'] });
  await run(await nodeBinary(24), [join(folder, 'bench/kernels/kernel_bench.cjs')]);
});
