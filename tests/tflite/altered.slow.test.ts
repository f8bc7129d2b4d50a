import { expectNoTraps } from '../support/altered.ts';
import { CASES } from './cases/all.ts';
import { writeTflite } from './writer.ts';

test('altered files never trap', async () => {
  const samples = [];
  for (const each of CASES) samples.push({ ...each, file: await writeTflite(each.model) });
  await expectNoTraps(samples, 10);
}, 600_000);
