import { zipSync } from 'fflate';
import { convert, inspect, load } from 'siskin';
import { createBuilder } from 'siskin/builder';
import { expectEachFlipCoded } from '../support/altered.ts';
import { outputsDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { failure, runOnce } from '../support/outcome.ts';
import { vector } from '../support/tensors.ts';
import { CASES } from './cases/all.ts';
import { constant, floats, graph, numbers, one } from './cases/case.ts';
import { askLiteRt, runLiteRt } from './litert.ts';
import { operator, table, writeTflite } from './writer.ts';

const HERE = { worker: false, threads: 1 };
const CLOSE = { rtol: 1e-5, atol: 1e-5 };
const pair = { dtype: 'float32', shape: [2] };

beforeAll(() => askLiteRt('builtins'), 600_000);

const unary = (op, tensors = {}) => ({
  tensors: { x: pair, y: pair, ...tensors },
  inputs: ['x'],
  operators: [operator(op, ['x'], ['y'])],
  outputs: ['y'],
});

const dense = (rows = 5) =>
  one(
    'FULLY_CONNECTED',
    [
      { ...floats([2, 3]), signature: [-1, 3] },
      constant(floats([rows, 3])),
      constant(floats([rows])),
    ],
    'float32',
  );

describe('signatures', () => {
  const x = vector('float32', [3, -4]);
  const write = () =>
    writeTflite({
      ...unary('NEG'),
      subgraphs: [unary('SQUARE')],
      signatures: {
        negate: { subgraph: 0, inputs: { value: 'x' }, outputs: { negative: 'y' } },
        square: {
          subgraph: 1,
          inputs: { side: 'x' },
          outputs: { area: 'y', again: 'y', edge: 'x' },
        },
      },
    });

  test('without one, the first subgraph runs under its tensor names', async () => {
    expect(
      outputsDifference(await runOnce(await write(), { x }), { y: vector('float32', [-3, 4]) }),
    ).toBeUndefined();
  });

  test('each runs its own subgraph under its own names, also after convert', async () => {
    const [file, area] = [await write(), vector('float32', [9, 16])];
    const options = { signature: 'square' };
    const expected = { area, again: area, edge: x };
    expect(outputsDifference(await runOnce(file, { side: x }, options), expected)).toBeUndefined();
    expect(
      outputsDifference(await runOnce(await convert(file, options), { side: x }), expected),
    ).toBeUndefined();
  });

  test('an unknown one is refused, with those that there are', async () => {
    await expect(load(await write(), { signature: 'cube' })).rejects.toMatchObject(
      failure('INVALID_INPUT', 'no signature "cube". It has "negate", "square".'),
    );
    const onnx = writeModel({
      inputs: { x: ['float32', [2]] },
      nodes: [node('Neg', ['x'], 'y')],
      outputs: { y: 'float32' },
    });
    await expect(load(onnx, { signature: 'cube' })).rejects.toMatchObject(
      failure('INVALID_INPUT', 'Only a TFLite file'),
    );
  });
});

test('inputs and outputs have distinct names, their quantization and their real shapes', async () => {
  const quantized = { dtype: 'int8', shape: [1, 4], signature: [-1, 4], scale: 0.5, zeroPoint: -3 };
  const model = await load(
    await writeTflite({
      tensors: {
        a: { ...quantized, name: '' },
        b: { ...quantized, name: 'twin' },
        c: { ...quantized, name: 'twin' },
        y: { dtype: 'float32', shape: [7], scale: 2, name: '' },
      },
      inputs: ['a', 'b', 'c'],
      operators: [operator('DEQUANTIZE', ['a'], ['y'])],
      outputs: ['y'],
    }),
  );
  const quantization = { scale: [0.5], zeroPoint: [-3], axis: 0 };
  expect(model.inputs).toEqual(
    ['input_0', 'twin', 'twin_2'].map((name) => ({
      name,
      dtype: 'int8',
      shape: [null, 4],
      quantization,
    })),
  );
  expect(model.outputs).toEqual([{ name: 'output_0', dtype: 'float32', shape: [null, 4] }]);
  model.dispose();
});

test('an input is resized where its signature leaves it open', async () => {
  const weights = (...shape) => constant(floats(shape));
  const window = { strideW: 2, strideH: 2 };
  const { model: spec } = graph('', {
    tensors: {
      x: { ...floats([1, 1, 1, 3]), signature: [-1, -1, -1, 3] },
      w: weights(4, 3, 3, 3),
      d: weights(1, 3, 3, 8),
      t: weights(3, 3, 3, 8),
      b4: weights(4),
      b8: weights(8),
      shape: { dtype: 'int32' },
      a: { dtype: 'float32' },
      b: { dtype: 'float32' },
      y: { dtype: 'float32' },
    },
    operators: [
      operator('CONV_2D', ['x', 'w', 'b4'], ['a'], { Conv2D: window }),
      operator('DEPTHWISE_CONV_2D', ['a', 'd', 'b8'], ['b'], {
        DepthwiseConv2D: { strideW: 1, strideH: 1 },
      }),
      operator('SHAPE', ['x'], ['shape'], { Shape: { outType: 2 } }),
      operator('TRANSPOSE_CONV', ['shape', 't', 'b'], ['y'], { TransposeConv: window }),
    ],
    outputs: ['y'],
  });
  const file = await writeTflite(spec);
  const runs = [
    [1, 6, 8, 3],
    [2, 5, 3, 3],
    [1, 6, 8, 3],
  ].map((shape) => ({ x: floats(shape) }));
  const expected = await runLiteRt(file, runs);
  const model = await load(file, HERE);
  const differences = runs.map((each, i) =>
    outputsDifference(model.runSync(each), expected[i], { rms: 1e-5 }),
  );
  model.dispose();
  expect(differences).toEqual(runs.map(() => undefined));
});

test('variables start afresh on a plain run, and last through convert and the builder', async () => {
  const { model: spec, inputs } = CASES.find(({ name }) => name === 'CALL_ONCE with a constant');
  const file = await writeTflite(spec);
  const [first, second] = await runLiteRt(file, [inputs, inputs]);
  const b = await createBuilder();
  const given = Object.fromEntries(
    Object.entries(inputs).map(([name, { dtype, shape }]) => [
      name,
      b.input(name, { dataType: dtype, shape }),
    ]),
  );
  // Each call has variables of its own.
  const [once, again] = [await b.call(file, given), await b.call(file, given)];
  const wrapped = b.build({ y: b.div(b.add(once.y, again.y), b.constant(once.y.dataType, 2)) });
  const loop = b.loop();
  loop.tripLimit(b.constant('int32', 1));
  const items = Object.entries(given).map(([name, each]) => [
    name,
    loop.iterator(b.stack([each], 0)),
  ]);
  const looped = loop.output((await b.call(file, Object.fromEntries(items))).y, 'concatenate');
  await expect(load(b.build({ looped }))).rejects.toMatchObject(
    failure('UNSUPPORTED', 'inside a loop'),
  );
  for (const source of [file, await convert(file), wrapped, await convert(wrapped)]) {
    const model = await load(source, HERE);
    const stream = model.stream();
    const results = [stream, model, stream, model].map((runner) => runner.runSync(inputs));
    model.dispose();
    expect(
      outputsDifference(
        results.map(({ y }) => y),
        [first.y, first.y, second.y, first.y],
        CLOSE,
      ),
    ).toBeUndefined();
  }
});

describe.each([
  ['small', 5],
  ['large', 400_000],
])('a %s file', (_, rows) => {
  const { model, inputs } = dense(rows);
  let expected = {};
  beforeAll(async () => {
    [expected] = await runLiteRt(await writeTflite(model), [inputs]);
  });

  test('may keep its buffers after the FlatBuffer', async () => {
    const file = await writeTflite({ ...model, buffersAfter: true });
    expect(outputsDifference(await runOnce(file, inputs), expected, CLOSE)).toBeUndefined();
    await expect(load(file.slice(0, -1))).rejects.toMatchObject(
      failure('INVALID_MODEL', 'truncated'),
    );
  });

  test('may have a zip of metadata appended', async () => {
    const file = Buffer.concat([
      await writeTflite(model),
      zipSync({ 'labels.txt': Buffer.from('cat\ndog') }),
    ]);
    expect(outputsDifference(await runOnce(file, inputs), expected, CLOSE)).toBeUndefined();
  });
});

test('hybrid weights that an old converter called uint8 are int8', async () => {
  const weights = { ...numbers('int8', [5, 3], -127, 127), scale: 0.01 };
  const x = floats([2, 3]);
  const [right, old] = ['int8', 'uint8'].map((dtype) =>
    one('FULLY_CONNECTED', [x, constant({ ...weights, dtype }), null], 'float32'),
  );
  const [expected] = await runLiteRt(await writeTflite(right.model), [right.inputs], 'builtin');
  expect(
    outputsDifference(await runOnce(await writeTflite(old.model), old.inputs), expected, CLOSE),
  ).toBeUndefined();
});

test('inspect shows the operators and options of the file', async () => {
  const { model } = one('LEAKY_RELU', [floats([2])], 'float32', { LeakyRelu: { alpha: 0.25 } });
  const { nodes } = await inspect(await writeTflite(model));
  expect(nodes).toMatchObject([{ op: 'LEAKY_RELU', inputs: ['x0'], attributes: { alpha: 0.25 } }]);
});

test('all that is missing is listed by name', async () => {
  const file = await writeTflite({
    ...unary('NEG', { a: pair, b: pair }),
    operators: [
      operator('Warp', ['x'], ['a'], { custom: Uint8Array.of(1, 2, 3) }),
      operator('STABLEHLO_CBRT', ['a'], ['b']),
      operator('FULLY_CONNECTED', ['b', 'x'], ['y'], { FullyConnected: { weightsFormat: 2 } }),
    ],
  });
  await expect(load(file)).rejects.toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringMatching(/Warp.*STABLEHLO_CBRT.*weights_format/s),
  });
});

test.each([
  ['a complex output', unary('CAST', { y: { dtype: 'complex64' } }), 'complex'],
  [
    'arithmetic on complex numbers',
    {
      ...unary('CAST', { z: { dtype: 'complex64' }, w: { dtype: 'complex64' } }),
      operators: [
        operator('CAST', ['x'], ['z']),
        operator('ADD', ['z', 'z'], ['w']),
        operator('REAL', ['w'], ['y']),
      ],
    },
    '"complex" of ADD',
  ],
  [
    'blockwise quantization',
    one(
      'DEQUANTIZE',
      [
        constant({
          ...numbers('int8', [4]),
          fields: {
            quantization: table('QuantizationParameters', {
              detailsType: 2,
              details: table('BlockwiseQuantization', { blockSize: 2 }),
            }),
          },
        }),
      ],
      'float32',
    ).model,
    'blockwise',
  ],
])('%s is refused', async (_, spec, text) => {
  await expect(load(await writeTflite(spec))).rejects.toMatchObject(failure('UNSUPPORTED', text));
});

describe('an inconsistent file is INVALID_MODEL', () => {
  const calling = (index) => ({
    ...unary('NEG'),
    operators: [
      operator('STABLEHLO_COMPOSITE', ['x'], ['y'], {
        StableHLOComposite: { decompositionSubgraphIndex: index },
      }),
    ],
  });

  test.each([
    ['is used before it has a value', { ...unary('NEG'), inputs: [] }],
    [
      'too few for its shape',
      { ...unary('NEG', { x: { ...floats([1]), shape: [2 ** 30, 2 ** 30] } }), inputs: [] },
    ],
    [
      'there is no buffer 9',
      { ...unary('NEG', { x: { ...pair, fields: { buffer: 9 } } }), inputs: [] },
    ],
    [
      'quantization of "x"',
      unary('DEQUANTIZE', { x: { dtype: 'int8', shape: [2], scale: [1, 2, 3] } }),
    ],
    ['has no scale', unary('QUANTIZE', { y: { dtype: 'int8' } })],
    ['is declared as int32', unary('NEG', { y: { dtype: 'int32' } })],
    [
      'declared as int32, but is int8',
      {
        ...unary('CAST', { a: { dtype: 'int8' }, b: { dtype: 'int32' } }),
        operators: [
          operator('CAST', ['x'], ['a']),
          operator('MUL', ['a', 'a'], ['b']),
          operator('CAST', ['b'], ['y']),
        ],
      },
    ],
    ['there is no subgraph 4', calling(4)],
    ['calls itself', calling(0)],
  ])('%s', async (text, spec) => {
    await expect(load(await writeTflite(spec))).rejects.toMatchObject(
      failure('INVALID_MODEL', text),
    );
  });

  test('cut at any byte', async () => {
    const file = await writeTflite(dense().model);
    // The last bytes may be padding.
    for (let length = 0; length < file.length - 4; length++) {
      await expect(load(file.slice(0, length), HERE)).rejects.toMatchObject({
        code: 'INVALID_MODEL',
      });
    }
  });
});

test('a bit changed in any byte gives a result or a coded error', async () => {
  const { model, inputs } = dense();
  await expectEachFlipCoded(await writeTflite(model), (changed) => runOnce(changed, inputs));
});

test('subgraphs that double at each level are refused quickly', async () => {
  const twice = (index) => ({
    ...unary('NEG', { a: pair }),
    operators: [
      ['x', 'a'],
      ['a', 'y'],
    ].map(([from, to]) =>
      operator('STABLEHLO_COMPOSITE', [from], [to], {
        StableHLOComposite: { decompositionSubgraphIndex: index },
      }),
    ),
  });
  const subgraphs = [...Array.from({ length: 40 }, (_, i) => twice(i + 2)), unary('NEG')];
  await expect(load(await writeTflite({ ...twice(1), subgraphs }))).rejects.toMatchObject(
    failure('LIMIT_EXCEEDED', 'repeats'),
  );
});
