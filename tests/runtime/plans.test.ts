import { expect, test } from '@jest/globals';
import { load } from 'siskin';
import { outputsDifference } from '../support/compare.ts';
import { ENGINES } from '../support/engines.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { scalar, vector } from '../support/tensors.ts';

async function expectOracle(bytes, runs, options = {}) {
  const expected = await runOracle(bytes, runs);
  const model = await load(bytes, { worker: false, ...options });
  const differences = runs.map((inputs, i) =>
    outputsDifference(model.runSync(inputs), expected[i], { rtol: 1e-4, atol: 1e-4 }),
  );
  model.dispose();
  expect(differences.filter(Boolean)).toEqual([]);
}

test('values outlive a wait for data, as the arena grows and plans come and go', async () => {
  const bytes = writeModel({
    opset: 17,
    inputs: { x: ['float32', ['n']] },
    initializers: { zero: scalar('float32', 0), first: vector('int64', [0]) },
    nodes: [
      node('Exp', ['x'], 'early'),
      node('Greater', ['x', 'zero'], 'positive'),
      node('NonZero', ['positive'], 'places'),
      node('Transpose', ['places'], 'column'),
      node('Gather', ['early', 'column'], 'picked'),
      node('Mul', ['picked', 'early'], 'table'),
      node('ReduceSum', ['table', 'first'], 'y'),
    ],
    outputs: { y: 'float32', early: 'float32', places: 'int64' },
  });
  const random = new Random(1);
  // More shapes than the cache keeps, each of them twice.
  const runs = Array.from({ length: 240 }, (_, i) => ({
    x: random.tensor('float32', [4 + (i % 120)], [-1, 2]),
  }));
  await expectOracle(bytes, runs);
});

test.each(ENGINES)(
  'a NaN spoils only the windows that hold it, with Winograd on $name',
  async ({ wasm }) => {
    const random = new Random(2);
    const bytes = writeModel({
      opset: 17,
      inputs: { x: ['float32', [1, 16, 20, 20]] },
      initializers: { w: random.tensor('float32', [16, 16, 3, 3], [-1, 1]) },
      nodes: [node('Conv', ['x', 'w'], 'y', { pads: [1, 1, 1, 1] })],
      outputs: { y: 'float32' },
    });
    const x = random.tensor('float32', [1, 16, 20, 20], [-1, 1]);
    x.data[7 * 20 + 9] = Number.NaN;
    await expectOracle(bytes, [{ x }], { wasm });
    const model = await load(bytes, { worker: false, wasm });
    expect((await model.profile({ x })).steps.map((step) => step.kernel)).toContain('winograd');
    model.dispose();
  },
);

test.each([7, 8, 13, 16, 23])('a product of %i rows with large weights', async (rows) => {
  const random = new Random(rows);
  const bytes = writeModel({
    opset: 17,
    inputs: { x: ['float32', ['rows', 259]] },
    initializers: { w: random.tensor('float32', [259, 261], [-1, 1]) },
    nodes: [node('MatMul', ['x', 'w'], 'a'), node('Tanh', ['a'], 'y')],
    outputs: { y: 'float32' },
  });
  for (const { wasm } of ENGINES) {
    await expectOracle(bytes, [{ x: random.tensor('float32', [rows, 259], [-0.1, 0.1]) }], {
      wasm,
    });
  }
});
