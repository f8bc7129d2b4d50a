import { describe, expect, test } from '@jest/globals';
import { expectFailure, open } from '../api/setups.ts';
import { outputsDifference } from '../support/compare.ts';
import { loadOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { scalar } from '../support/tensors.ts';
import { CARRY, decoder, emptyCaches, FORMS, tokens } from './decoders.ts';

const CLOSE = { rtol: 1e-4, atol: 2e-5 };
const asState = (outputs) =>
  Object.fromEntries(Object.entries(CARRY).map(([input, output]) => [input, outputs[output]]));

describe.each(Object.keys(FORMS))('a key-value cache with %s', (form) => {
  const bytes = decoder(form);

  test.each([
    [1, [5, 1, 1, 2, 7, ...Array(40).fill(1)], { threads: 2 }],
    [2, [15, 1, 1, 1, 1], { worker: false }],
    [1, [3, 1, 1, 1], { optimize: false }],
  ])('gives what ONNX Runtime does by hand, at batch %i (%#)', async (batch, counts, options) => {
    const [model, oracle] = [await open(bytes, options), await loadOracle(bytes)];
    const stream = model.stream({ carry: CARRY });
    const random = new Random(batch);
    let [state, past] = [emptyCaches(batch), 0];
    for (const count of counts) {
      const inputs = tokens(random, batch, past, count);
      const expected = await oracle.run({ ...inputs, ...state });
      const outputs = past % 3 === 0 ? ['y', 'present1v'] : ['y'];
      const wanted = Object.fromEntries(outputs.map((name) => [name, expected[name]]));
      expect(
        outputsDifference(await stream.run(inputs, { outputs }), wanted, CLOSE),
      ).toBeUndefined();
      const plain = await model.run({ ...inputs, ...state });
      expect(outputsDifference(plain, expected, CLOSE)).toBeUndefined();
      [state, past] = [asState(expected), past + count];
    }
    expect(outputsDifference(await stream.state(), state, CLOSE)).toBeUndefined();
    await oracle.dispose();
  });

  test('is as it was after a run that fails late, and goes on from a saved state', async () => {
    const model = await open(bytes);
    const stream = model.stream({ carry: CARRY });
    const random = new Random(3);
    await stream.run(tokens(random, 1, 0, 6));
    const before = await stream.state();
    // GroupQueryAttention goes back, and overwrites rows that are in use.
    const failing = tokens(random, 1, form === 'GroupQueryAttention' ? 2 : 6, 30);
    await expectFailure(stream.run({ ...failing, pick: scalar('int64', 99) }), 'RUN_FAILED');
    expect(await stream.state()).toEqual(before);
    const next = tokens(random, 1, 6, 1);
    const other = model.stream({ carry: CARRY, initial: before });
    expect(await stream.run(next)).toEqual(await other.run(next));
  });

  test('is read by one attention step for each layer', async () => {
    const model = await open(bytes);
    const { steps } = await model.profile({ ...tokens(new Random(4), 1, 0, 5), ...emptyCaches(1) });
    const ops = steps.map(({ op }) => op);
    expect(ops.filter((op) => /Attention|Softmax|Broadcast/.test(op))).toEqual([
      'Attention',
      'Attention',
    ]);
  });
});
