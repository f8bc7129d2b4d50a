// Runs Jest on dist/ as it stands.
import { runScript } from './command.ts';
import { runJest } from './test-runners.ts';

await runScript(() => runJest(process.argv.slice(2)));
