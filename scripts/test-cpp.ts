import { runScript } from './command.ts';
import { runGoogleTest } from './test-runners.ts';

await runScript(() => runGoogleTest(process.argv.slice(2)));
