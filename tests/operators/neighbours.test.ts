import { node, writeModel } from '../support/onnx-writer.ts';
import { runOnce } from '../support/outcome.ts';
import { Random } from '../support/random.ts';

test.each(['Log', 'Sin', 'Cos'])('%s of an element does not depend on the next one', async (op) => {
  const model = writeModel({
    inputs: { x: ['float32', [400]] },
    nodes: [node(op, ['x'], 'y')],
    outputs: { y: 'float32' },
  });
  const plain = new Random(1).tensor('float32', [400], [0.1, 9]).data;
  const mixed = plain.map((x, i) => (i % 2 ? Number.NaN : x));
  const evenResults = async (x) =>
    (await runOnce(model, { x })).y.data.filter((_, i) => i % 2 === 0);
  expect(await evenResults(mixed)).toEqual(await evenResults(plain));
});
