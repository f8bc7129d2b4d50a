// Strings, sequences, optionals and maps, beyond ONNX's backend tests.
import { expectFailure, open } from '../api/setups.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';
import { runOnOracle, runOperator } from './single.ts';

const texts = (...values) => vector('string', values);
const floats = (...values) => vector('float32', values);
const ints = (...values) => vector('int64', values);
const WORDS = tensor('string', [2, 3], ['émeu', '', 'a b', '🐦', 'Zeisig', 'a b']);
const LINES = texts('One, two;three  x', '', 'größer als 🐦,');
const tokenizer = (attributes, x = LINES) => [
  'com.microsoft.Tokenizer',
  [x],
  { mark: 0, mincharnum: 1, pad_value: '#', ...attributes },
];

test.each([
  ['Transpose', [WORDS]],
  ['Concat', [WORDS, WORDS], { axis: 1 }],
  ['Gather', [WORDS, ints(2, -3)], { axis: 1 }],
  ['Slice', [WORDS, ints(-1), ints(0), ints(1), ints(-1)]],
  ['Expand', [texts('a', 'b'), ints(2, 1)]],
  ['Where', [vector('bool', [1, 0, 1]), WORDS, scalar('string', 'no')]],
  ['Equal', [WORDS, texts('🐦', '', 'a b')]],
  ['ScatterND', [WORDS, tensor('int64', [1, 2], [1, 1]), texts('new')]],
  ['Unique', [WORDS]],
  ['Cast', [floats(0.1, -3, 1e-7, 123456792, NaN, -Infinity)], { to: 8 }],
  ['Cast', [ints(-(2n ** 62n), 7)], { to: 8 }],
  ['Cast', [texts('1e-3', '-INF', '42')], { to: 1 }],
  ['Cast', [texts('9007199254740993', '-5')], { to: 7 }],
  ['StringConcat', [WORDS, texts('x', 'é', '')]],
  ['RegexFullMatch', [WORDS], { pattern: '(?i)z\\w+|.|\\pL\\s\\pL' }],
  tokenizer({ tokenexp: '[a-zA-Z]+' }),
  tokenizer({ tokenexp: '.', mark: 1 }),
  tokenizer({ separators: [''] }),
  tokenizer({ separators: [' ', '(,|;)'], mincharnum: 2, mark: 1 }),
  tokenizer({ separators: [' '] }, WORDS),
])('%s of strings agrees with ONNX Runtime (case %#)', async (op, operands, attributes = {}) => {
  const single = { op, operands, attributes, opset: { '': 21, 'com.microsoft': 1 } };
  const expected = await runOnOracle(single);
  expect(await runOperator(single)).toEqual(expected);
  expect(await runOperator({ ...single, constants: true }, { worker: true })).toEqual(expected);
});

test('a string that is no number fails the run', async () => {
  const cast = { op: 'Cast', operands: [texts('1', 'one')], attributes: { to: 1 } };
  await expectFailure(runOperator(cast), 'RUN_FAILED', '"one"');
});

describe.each([true, false])('with worker: %s', (worker) => {
  test('a sequence goes in, grows in a loop and comes out', async () => {
    const list = { sequence: 'float32' };
    const body = {
      inputs: { trip: ['int64', []], go: ['bool', []], before: list },
      nodes: [
        node('SequenceAt', ['before', 'trip'], 'item'),
        node('Neg', ['item'], 'negated'),
        node('SequenceInsert', ['before', 'negated'], 'after'),
        node('Identity', ['go'], 'on'),
      ],
      outputs: { on: 'bool', after: list },
    };
    const model = await open(
      writeModel({
        inputs: { items: list, trips: ['int64', []] },
        nodes: [node('Loop', ['trips', '', 'items'], 'all', { body })],
        outputs: { all: list },
      }),
      { worker },
    );
    expect(model.inputs[0]).toMatchObject({ kind: 'sequence', dtype: 'float32' });
    const items = [floats(1, 2), tensor('float32', [1, 1], [3])];
    const negated = [floats(-1, -2), tensor('float32', [1, 1], [-3])];
    expect(await model.run({ items, trips: 3 })).toEqual({ all: [...items, ...negated, items[0]] });
    expect(await model.run({ items: [], trips: 0 })).toEqual({ all: [] });
    await expectFailure(model.run({ items: [], trips: 1 }), 'RUN_FAILED');
    await expectFailure(model.run({ items: items[0], trips: 1 }), 'INVALID_INPUT', '"items"');
    await expectFailure(model.run({ items: [ints(1)], trips: 1 }), 'INVALID_INPUT', 'items[0]');
  });

  test('an optional may be given, null or left out', async () => {
    const maybe = { optional: ['float32', [1]] };
    const model = await open(
      writeModel({
        opset: 18,
        inputs: { x: maybe },
        nodes: [
          node('OptionalHasElement', ['x'], 'has'),
          node('Identity', ['x'], 'same'),
          node('OptionalGetElement', ['x'], 'inner'),
        ],
        outputs: { has: 'bool', same: maybe, inner: 'float32' },
      }),
      { worker },
    );
    const x = floats(5);
    expect(await model.run({ x })).toEqual({ has: scalar('bool', 1), same: x, inner: x });
    for (const inputs of [{ x: null }, {}]) {
      const results = await model.run(inputs, { outputs: ['has', 'same'] });
      expect(results).toEqual({ has: scalar('bool', 0), same: null });
      await expectFailure(model.run(inputs), 'RUN_FAILED', 'empty');
    }
  });

  test('ZipMap gives a Map for each row', async () => {
    const model = await open(
      writeModel({
        opset: { '': 18, 'ai.onnx.ml': 3 },
        inputs: { x: ['float32', ['rows', 2]] },
        nodes: [node('ai.onnx.ml.ZipMap', ['x'], 'y', { classlabels_int64s: [7, -1] })],
        outputs: { y: null },
      }),
      { worker },
    );
    const { y } = await model.run({ x: [1, 2, 3, 4] });
    expect(y.map((map) => [...map].flat())).toEqual([
      [7n, 1, -1n, 2],
      [7n, 3, -1n, 4],
    ]);
    expect(await model.run({ x: tensor('float32', [0, 2], []) })).toEqual({ y: [] });
  });
});
