import { expect, test } from '@jest/globals';
import { addModel, twoOutputModel } from './models.ts';
import { expectFailure, open, SETUPS } from './setups.ts';

// Each model keeps 1.2 GB, so the third's tensors, and all that follows, lie above 2 GB.
test('addresses above 2 GB work', async () => {
  const { options } = SETUPS.at(-1);
  const a = new Float32Array(1e8).fill(1);
  for (const last of [2, 3, 4]) {
    const model = await open(addModel, options);
    a[a.length - 1] = last;
    const { data } = (await model.run({ a, b: a })).sum;
    expect([data.length, data[0], data.at(-1)]).toEqual([a.length, 2, 2 * last]);
  }
  const model = await open(twoOutputModel, options);
  await expectFailure(model.run({ x: [1, 2], index: [3] }), 'RUN_FAILED', /index/);
  expect([...(await model.run({ x: [1, 2], index: [2] })).picked.data]).toEqual([30]);
});
