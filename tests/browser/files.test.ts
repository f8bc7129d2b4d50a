import { expect, test } from '@jest/globals';
import { node, writeModel } from '../support/onnx-writer.ts';
import { serve, visit } from './site.ts';

const files = {
  '/models/add.onnx': writeModel({
    inputs: { x: ['float32', [2]] },
    initializers: { w: { dtype: 'float32', shape: [2], external: { location: 'data/w.bin' } } },
    nodes: [node('Add', ['x', 'w'], 'y')],
    outputs: { y: 'float32' },
  }),
  '/models/data/w.bin': new Uint8Array(Float32Array.of(10, 20).buffer),
};

test('a page inspects, converts and runs a model with external data, by a relative URL', async () => {
  const { origin } = await serve({ files });
  const { page, problems } = await visit(`${origin}/blank.html`);
  const seen = await page.evaluate(`(async () => {
    const { convert, inspect, load } = await import('/dist/index.js');
    const { nodes, unsupported } = await inspect('models/add.onnx');
    const model = await load(await convert('models/add.onnx'));
    return [nodes[0].op, unsupported, ...(await model.run({ x: [1, 2] })).y.data];
  })()`);
  expect([seen, problems]).toEqual([['Add', [], 11, 22], []]);
});

test('external data are cached with their model, for use offline', async () => {
  const { page } = await visit(`${(await serve({ files })).origin}/blank.html`);
  const run = `import('/dist/index.js').then(({ load }) => load('models/add.onnx', { cache: true }))
    .then((model) => model.run({ x: [1, 2] })).then(({ y }) => [...y.data])`;
  await page.evaluate(run);
  await page.context().setOffline(true);
  expect(await page.evaluate(run)).toEqual([11, 22]);
});
