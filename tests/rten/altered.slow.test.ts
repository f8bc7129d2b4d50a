import { readBackendTests } from '../onnx/suite.ts';
import { expectNoTraps } from '../support/altered.ts';
import { inRtenTypes, toRten } from './converter.ts';

test('altered files never trap', async () => {
  const tests = (await readBackendTests()).filter(({ name }) => !name.includes('_expanded'));
  const files = await toRten(tests.map(({ model }) => model));
  const samples = tests.flatMap(({ name, inputs }, i) =>
    files[i].map((file) => ({ name, file: Uint8Array.from(file), inputs: inRtenTypes(inputs) })),
  );
  await expectNoTraps(samples, 5);
}, 600_000);
