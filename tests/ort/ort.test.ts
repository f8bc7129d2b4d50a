// Each program runs on `siskin/ort` and on ONNX Runtime, and must give the same.
import { expect, test } from '@jest/globals';
import * as real from 'onnxruntime-web';
import * as ours from 'siskin/ort';
import { node, writeModel } from '../support/onnx-writer.ts';

real.env.wasm.numThreads = 1;

const bytes = writeModel({
  inputs: { x: ['float32', ['batch', 2]], n: ['int64', []] },
  nodes: [
    node('Cast', ['n'], 'factor', { to: 1 }),
    node('Mul', ['x', 'factor'], 'y'),
    node('Shape', ['x'], 'size'),
  ],
  outputs: { y: ['float32', ['batch', 2]], size: ['int64', [2]] },
});

const plain = ({ type, dims, size, location, data }) => ({
  type,
  dims: [...dims],
  size,
  location,
  data: [...data],
});
const plainOutputs = (outputs) =>
  Object.entries(outputs).map(([name, tensor]) => [name, plain(tensor)]);
const feeds = ({ Tensor }) => ({
  x: new Tensor('float32', [1, 2, 3, 4], [2, 2]),
  n: new Tensor('int64', [3n]),
});

const programs = {
  'tensors from arrays of every kind': ({ Tensor }) =>
    [
      new Tensor('int64', [1, 2]),
      new Tensor('float32', [], [0, 3]),
      new Tensor('bool', [true, false]),
      new Tensor(Int16Array.of(1, 2), [2, 1]),
      new Tensor(['a', 'b']),
      new Tensor('int32', [7], []).reshape([1, 1]),
    ].map(plain),
  'a list of one for a scalar': async (ort) =>
    plainOutputs(await (await ort.InferenceSession.create(bytes)).run(feeds(ort))),
  'picked outputs, and run options': async (ort) => {
    const session = await ort.InferenceSession.create(bytes, { executionProviders: ['wasm'] });
    const all = await session.run(feeds(ort), { logSeverityLevel: 3 });
    const picked = [
      await session.run(feeds(ort), ['size']),
      await session.run(feeds(ort), { y: null }),
    ];
    return [all.y instanceof ort.Tensor, ...[all, ...picked].map(plainOutputs)];
  },
  'metadata, with an override that the model lacks': async (ort) => {
    const session = await ort.InferenceSession.create(bytes, {
      freeDimensionOverrides: { other: 3 },
    });
    return JSON.stringify([session.inputNames, session.outputNames, session.inputMetadata]);
  },
};

test.each(Object.entries(programs))('%s', async (_, program) => {
  expect(await program(ours)).toEqual(await program(real));
});

test('an output goes into the tensor that is given for it', async () => {
  const y = new ours.Tensor('float32', new Float32Array(4), [2, 2]);
  const outputs = await (await ours.InferenceSession.create(bytes)).run(feeds(ours), { y });
  expect(outputs.y).toBe(y);
  expect([...y.data]).toEqual([3, 6, 9, 12]);
});

test.each([
  ['data that does not fit its dims', async ({ Tensor }) => new Tensor('float32', [1, 2], [3])],
  ['an array of another type', async ({ Tensor }) => new Tensor('float32', Int32Array.of(1))],
  [
    'only a GPU provider',
    (ort) => ort.InferenceSession.create(bytes, { executionProviders: ['cuda'] }),
  ],
  [
    'a missing input',
    async (ort) => (await ort.InferenceSession.create(bytes)).run({ x: feeds(ort).x }),
  ],
])('both refuse %s', async (_, program) => {
  await expect(program(real)).rejects.toThrow();
  await expect(program(ours)).rejects.toMatchObject({ name: 'SiskinError' });
});
