// Fetches everything ahead of time. The other scripts fetch what they need by themselves.
import { join } from 'node:path';
import { runScript } from './command.ts';
import { buildTools, nativeTools } from './toolchain/build-tools.ts';
import { chromiumBinary } from './toolchain/chromium.ts';
import { emscripten } from './toolchain/emscripten.ts';
import { nodeBinary } from './toolchain/node.ts';
import { thirdPartySources } from './toolchain/sources.ts';

await runScript(async () => {
  const paths = {
    emscripten: (await emscripten()).root,
    sources: await thirdPartySources(),
    cmake: (await buildTools()).cmake,
    'clang tools': join(await nativeTools(), 'bin'),
    'node 20': await nodeBinary(20),
    'node 24': await nodeBinary(24),
    chromium: await chromiumBinary(),
  };
  for (const [name, path] of Object.entries(paths)) console.log(`${name.padEnd(12)} ${path}`);
});
