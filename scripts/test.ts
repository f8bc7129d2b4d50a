import { run, runScript } from './command.ts';
import { buildPackage } from './package.ts';
import { runGoogleTest, runJest } from './test-runners.ts';
import { chromiumBinary } from './toolchain/chromium.ts';
import { firefoxBinary } from './toolchain/firefox.ts';
import { nodeBinary } from './toolchain/node.ts';

await runScript(async () => {
  const slow = process.argv[2] === '--slow';
  const jestArgs = process.argv.slice(slow ? 3 : 2);
  // Fetched now, so that no download counts against a test's time limit.
  await chromiumBinary();
  if (slow) await firefoxBinary();
  await nodeBinary(20);
  await buildPackage();
  if (!slow && jestArgs.length === 0) await runGoogleTest();
  if (slow && jestArgs.length === 0) {
    await run(await nodeBinary(24), ['tests/fuzz/fuzz.ts', '--replay']);
  }
  await runJest(jestArgs, { slow });
});
