// These build the package from the last commit, as a user's npm does.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import { createProject, NODE_PROGRAM, output, temporaryFolder } from './project.ts';

const BUILD_TIMEOUT = 15 * 60_000;

async function expectRuns(specifier) {
  const project = await createProject(specifier, { 'main.js': NODE_PROGRAM });
  expect(await output(process.execPath, ['main.js'], project)).toBe('true 2 11,22\n');
}

test(
  'npm install from a git URL gives a package that runs',
  () => expectRuns(`git+${pathToFileURL('.')}`),
  BUILD_TIMEOUT,
);

test(
  'npm pack in a fresh clone gives a package that runs',
  async () => {
    const [clone, destination] = [await temporaryFolder(), await temporaryFolder()];
    await output('git', ['clone', '.', clone]);
    await output('npm', ['pack', '--pack-destination', destination], clone);
    await expectRuns(join(destination, ...(await readdir(destination))));
  },
  BUILD_TIMEOUT,
);
