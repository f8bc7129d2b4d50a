import { expectNoTraps } from '../support/altered.ts';
import { readBackendTests } from './suite.ts';

test('altered files never trap', async () => {
  const tests = (await readBackendTests()).filter(({ name }) => !name.includes('_expanded'));
  await expectNoTraps(
    tests.map(({ name, model, inputs }) => ({ name, file: Uint8Array.from(model), inputs })),
    20,
  );
}, 600_000);
