import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { nodeBinary } from '../../scripts/toolchain/node.ts';

test('the other tests in this folder pass under Node 20', async () => {
  const jest = ['--experimental-vm-modules', 'node_modules/jest/bin/jest.js'];
  const args = [...jest, 'tests/api', '--runInBand', '--testPathIgnorePatterns=node20'];
  const { status, stderr } = spawnSync(await nodeBinary(20), args, { encoding: 'utf8' });
  expect(status === 0 ? 'passed' : stderr).toBe('passed');
}, 300_000);
