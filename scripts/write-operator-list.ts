import { writeFile } from 'node:fs/promises';
import { runScript } from './command.ts';
import { operatorList, operatorListPath } from './operator-list.ts';

await runScript(() => writeFile(operatorListPath, operatorList()));
