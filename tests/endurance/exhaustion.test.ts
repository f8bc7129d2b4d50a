// Memory that really runs out, in an engine that has little.
import { expect, test } from '@jest/globals';
import { convert, load } from 'siskin';
import { addModel } from '../api/models.ts';
import { expectAdds, expectFailure, open } from '../api/setups.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { scalar } from '../support/tensors.ts';
import { watchedEngine } from '../support/watched-engine.ts';

const MB = 2 ** 20;
const zeros = (bytes: number) => new Float32Array(bytes / 4);

const looping = (initial, nodes, carried, scanned = {}) =>
  writeModel({
    inputs: { trips: ['int64', []], x: ['float32', ['n']] },
    nodes: [
      initial,
      node('Loop', ['trips', '', 'first'], ['y', ...Object.keys(scanned).map(() => 'all')], {
        body: {
          inputs: { trip: ['int64', []], go: ['bool', []], a: carried },
          nodes: [node('Identity', ['go'], 'on'), ...nodes],
          outputs: { on: 'bool', b: carried, ...scanned },
        },
      }),
    ],
    outputs: 'each' in scanned ? { all: 'float32' } : { y: carried },
  });

const copy = node('Identity', ['x'], 'first');
const HOARDERS = {
  'a scanned value': [
    looping(copy, [node('Neg', ['a'], 'b'), node('Abs', ['a'], 'each')], 'float32', {
      each: 'float32',
    }),
    1000,
  ],
  'a carried value': [looping(copy, [node('Concat', ['a', 'a'], 'b', { axis: 0 })], 'float32'), 1],
  'a sequence of small tensors': [
    looping(node('SequenceConstruct', ['x'], 'first'), [node('SequenceInsert', ['a', 'x'], 'b')], {
      sequence: 'float32',
    }),
    100,
  ],
};

test.each(Object.keys(HOARDERS))('a loop that fills memory with %s gives it back', async (name) => {
  const [file, length] = HOARDERS[name];
  const { options, heap, resident } = await watchedEngine({ mostBytes: 32 * MB });
  const model = await open(file, options);
  const x = new Float32Array(length).fill(1);
  for (const runner of [model, model.stream()]) {
    const expected = await runner.run({ trips: [2], x });
    const before = heap.allocatedBytes();
    await expectFailure(runner.run({ trips: [1e15], x }), 'OUT_OF_MEMORY');
    expect(heap.allocatedBytes() - before).toBeLessThan(MB);
    expect(await runner.run({ trips: [2], x })).toEqual(expected);
  }
  const a = zeros(6 * MB);
  expect((await resident.run({ a, b: a })).sum.shape).toEqual([a.length]);
});

test('inputs that do not all fit are not kept', async () => {
  const { heap, resident } = await watchedEngine({ mostBytes: 32 * MB });
  const a = zeros(20 * MB);
  await expectFailure(resident.run({ a, b: a }), 'OUT_OF_MEMORY');
  expect(heap.allocatedBytes()).toBeLessThan(MB);
  await expectAdds(resident);
});

const withWeights = (bytes: number) =>
  writeModel({
    inputs: { x: ['float32', [1]] },
    initializers: { w: { dtype: 'float32', shape: [bytes / 4], data: zeros(bytes).fill(2) } },
    nodes: [node('Add', ['x', 'w'], 'y')],
    outputs: { y: 'float32' },
  });

test('models load until memory is full, and again once one is disposed of', async () => {
  const { options, resident } = await watchedEngine({ mostBytes: 8 * MB });
  await expectAdds(resident);
  const models = [];
  for (const file of [withWeights(MB), withWeights(2 ** 15), withWeights(4)]) {
    const fill = async () => {
      for (;;) models.push(await open(file, options));
    };
    await expectFailure(fill(), 'OUT_OF_MEMORY');
  }
  await expectFailure(load(addModel, { ...options, threads: 2 }), 'OUT_OF_MEMORY');
  await expectAdds(resident);
  for (const model of models.slice(0, 2)) model.dispose();
  const threaded = await open(addModel, { ...options, threads: 2 });
  expect(threaded.threads).toBe(2);
  await expectAdds(threaded);
});

test('a string that does not fit is OUT_OF_MEMORY, and harms no other model', async () => {
  const { options, resident } = await watchedEngine({ mostBytes: 8 * MB });
  const equal = writeModel({
    opset: 19,
    inputs: { x: ['string', [1]] },
    initializers: { word: scalar('string', 'word') },
    nodes: [node('Equal', ['x', 'word'], 'y')],
    outputs: { y: 'bool' },
  });
  const model = await open(equal, options);
  await expectFailure(model.run({ x: ['x'.repeat(7 * MB)] }), 'OUT_OF_MEMORY');
  expect([...(await model.run({ x: ['word'] })).y.data]).toEqual([1]);
  await expectAdds(resident);
});

test('a converted file that JavaScript has no room for is OUT_OF_MEMORY', async () => {
  const { options, resident } = await watchedEngine();
  const file = withWeights(MB);
  const real = Uint8Array;
  globalThis.Uint8Array = new Proxy(real, {
    construct(_, given) {
      if (typeof given[0] === 'number' && given[0] > MB) throw new RangeError('no room');
      return new real(...given);
    },
  });
  try {
    await expectFailure(convert(file, { wasm: options.wasm, worker: false }), 'OUT_OF_MEMORY');
  } finally {
    globalThis.Uint8Array = real;
  }
  await expectAdds(resident);
});
