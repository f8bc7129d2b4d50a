import { convert } from 'siskin';
import { expectNoTraps } from '../support/altered.ts';
import { withChecksum } from './checksum.ts';
import { readSamples } from './samples.ts';

test('altered files with a matching checksum never trap', async () => {
  const samples = [];
  for (const each of await readSamples()) {
    if (each.name.includes('_expanded')) continue;
    samples.push({ ...each, file: await convert(each.model, { worker: false }) });
  }
  await expectNoTraps(samples, 10, withChecksum);
}, 600_000);
