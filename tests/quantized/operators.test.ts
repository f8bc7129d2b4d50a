// ONNX's and com.microsoft's quantized operators, against ONNX Runtime.
import { load } from 'siskin';
import { runOperator } from '../operators/single.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';
import { Graph } from './graph.ts';

const microsoft = (g: Graph, op: string, inputs: string[], attributes = {}) =>
  g.op(`com.microsoft.${op}`, inputs, attributes);
const storedWeights = (g: Graph, dtype, shape: number[], each: number[] = []) => [
  g.constant(g.bytes(dtype, shape)),
  ...g.parameters(dtype, 1, each),
];
const floats = (g: Graph, shape: number[]) => g.input(g.tensor('float32', shape));
const int32s = (g: Graph, shape: number[]) => g.constant(g.tensor('int32', shape, [-9000, 9000]));

const unary =
  (op: string, attributes = {}, peak = 1) =>
  (g: Graph, dtype) =>
    microsoft(g, op, [...g.stored(dtype, [2, 5, 6, 7]), ...g.parameters(dtype, peak)], attributes);

const binary = (op: string) => (g: Graph, dtype) =>
  microsoft(g, op, [
    ...g.stored(dtype, [9, 33]),
    ...g.stored(dtype, [33]),
    ...g.parameters(dtype, 1),
  ]);

const OPERATORS = {
  // The output's range is so narrow that many results saturate.
  QLinearMatMul: (g, dtype) =>
    g.op('QLinearMatMul', [
      ...g.stored(dtype, [2, 9, 30]),
      ...g.stored(dtype, [2, 30, 11]),
      ...g.parameters(dtype, 1),
    ]),
  QLinearConv(g, dtype) {
    const [w, scales] = storedWeights(g, 'int8', [6, 4, 3, 3], [6]);
    const weights = [w, scales, g.constant(scalar('int8', 0))];
    const operands = [...g.stored(dtype, [1, 8, 7, 7]), ...weights, ...g.parameters(dtype, 5)];
    return g.op('QLinearConv', [...operands, int32s(g, [6])], { group: 2, pads: [1, 0, 1, 2] });
  },
  'MatMulInteger with zero points for each matrix': (g, dtype) =>
    g.op('MatMulInteger', [
      g.input(g.bytes('uint8', [2, 9, 30])),
      g.input(g.bytes(dtype, [2, 30, 11])),
      g.input(g.bytes('uint8', [])),
      g.input(g.bytes(dtype, [2, 1, 11])),
    ]),
  QLinearAdd: binary('QLinearAdd'),
  QLinearMul: binary('QLinearMul'),
  QLinearSigmoid: unary('QLinearSigmoid'),
  QLinearLeakyRelu: unary('QLinearLeakyRelu', { alpha: 0.3 }),
  QLinearAveragePool: unary('QLinearAveragePool', { kernel_shape: [3, 2], pads: [1, 0, 1, 1] }),
  'QLinearAveragePool, channels last': unary('QLinearAveragePool', {
    kernel_shape: [2, 3],
    channels_last: 1,
  }),
  QLinearGlobalAveragePool: unary('QLinearGlobalAveragePool', {}, 0.3),
  'QLinearGlobalAveragePool, channels last': unary(
    'QLinearGlobalAveragePool',
    { channels_last: 1 },
    0.3,
  ),
  QLinearConcat: (g, dtype) =>
    microsoft(
      g,
      'QLinearConcat',
      [...g.parameters(dtype, 1), ...g.stored(dtype, [4, 9]), ...g.stored(dtype, [4, 30])],
      { axis: 1 },
    ),
  QLinearWhere: (g, dtype) =>
    microsoft(g, 'QLinearWhere', [
      g.input(g.tensor('bool', [4, 30])),
      ...g.stored(dtype, [4, 30]),
      ...g.stored(dtype, [30]),
      ...g.parameters(dtype, 1),
    ]),
  QGemm: (g, dtype) =>
    microsoft(
      g,
      'QGemm',
      [
        ...g.stored(dtype, [30, 9]),
        ...storedWeights(g, 'int8', [11, 30], [11]),
        int32s(g, [11]),
        ...g.parameters(dtype, 3),
      ],
      { alpha: 0.7, transA: 1, transB: 1 },
    ),
  'QGemm to floats': (g, dtype) =>
    microsoft(g, 'QGemm', [
      ...g.stored(dtype, [9, 30]),
      ...storedWeights(g, 'int8', [30, 11]),
      int32s(g, [9, 11]),
    ]),
  MatMulIntegerToFloat(g, dtype) {
    const [a, b] = [g.stored('uint8', [2, 9, 30]), storedWeights(g, dtype, [30, 11], [11])];
    const operands = a.flatMap((name, i) => [name, b[i]]);
    return microsoft(g, 'MatMulIntegerToFloat', [...operands, floats(g, [11])]);
  },
  DynamicQuantizeMatMul: (g, dtype) =>
    microsoft(g, 'DynamicQuantizeMatMul', [
      floats(g, [2, 9, 30]),
      ...storedWeights(g, dtype, [30, 11], [11]),
      floats(g, [11]),
    ]),
  'QuantizeLinear and DequantizeLinear of com.microsoft'(g, dtype) {
    const parameters = g.parameters(dtype, 1, [5]);
    const stored = microsoft(g, 'QuantizeLinear', [floats(g, [3, 5, 21]), ...parameters], {
      axis: 1,
    });
    return microsoft(g, 'DequantizeLinear', [stored, ...parameters], { axis: 1 });
  },
};

describe.each(['uint8', 'int8'])('on %s', (dtype) => {
  test.each(Object.keys(OPERATORS))('%s', async (name) => {
    const g = new Graph(1);
    await g.check(OPERATORS[name](g, dtype));
  });

  test.each([
    [0, 0, [5]],
    [2, 0, [37]],
    [1, 4, [5, 2, 37]],
    [2, 16, [5, 6, 3]],
  ])('parameters along axis %d in blocks of %d', async (axis, block_size, shape) => {
    const g = new Graph(2);
    const parameters = g.parameters(dtype, 0.8, shape);
    const attributes = { axis, block_size };
    const stored = g.op('QuantizeLinear', [floats(g, [5, 6, 37]), ...parameters], attributes);
    await g.check(g.op('DequantizeLinear', [stored, ...parameters], attributes));
  });

  test.each([11, 13])('QLinearSoftmax as of opset %d', async (opset) => {
    const g = new Graph(3);
    const output = [g.number(1 / 256), g.constant(scalar(dtype, dtype === 'int8' ? -128 : 0))];
    const x = [g.input(g.bytes(dtype, [20, 3, 4])), ...g.parameters(dtype, 3)];
    await g.check(microsoft(g, 'QLinearSoftmax', [...x, ...output], { axis: 1, opset }));
  });
});

// ONNX Runtime also rounds the states, by up to half a step in 255.
test.each([[[2]], [[2, 24]]])('DynamicQuantizeLSTM with scales of shape %j', async (each) => {
  const g = new Graph(4);
  const weights = (depth) => [
    g.constant(g.bytes('int8', [2, depth, 24])),
    g.constant(g.tensor('float32', each, [0.002, 0.006])),
    g.constant(g.tensor('int8', each, [0, 0])),
  ];
  const [[w, ...ofW], [r, ...ofR]] = [weights(10), weights(6)];
  const operands = [
    floats(g, [5, 3, 10]),
    w,
    r,
    floats(g, [2, 48]),
    '',
    '',
    '',
    '',
    ...ofW,
    ...ofR,
  ];
  const attributes = { hidden_size: 6, direction: 'bidirectional' };
  await g.check(microsoft(g, 'DynamicQuantizeLSTM', operands, attributes), { rms: 0.01 });
});

async function quantize(values: number[], scale, zero, attributes = {}) {
  const file = writeModel({
    opset: 21,
    inputs: { x: ['float32', [values.length]] },
    initializers: { scale, zero },
    nodes: [node('QuantizeLinear', ['x', 'scale', 'zero'], 'y', attributes)],
    outputs: { y: null },
  });
  const model = await load(file, { worker: false });
  const { y } = await model.run({ x: vector('float32', values) });
  model.dispose();
  return [...y.data];
}

test('halves go to the even step before the zero point is added, and the rest saturates', async () => {
  const values = [1, 3, 5, -1, -3, 1e9, -1e9, 3e38, -3e38, Infinity, -Infinity];
  expect(await quantize(values, scalar('float32', 2), scalar('int8', 1))).toEqual([
    1, 3, 3, 1, -1, 127, -128, 127, -128, 127, -128,
  ]);
});

test.each(['float16', 'float32'])(
  'QLinearMatMul saturates in int8, with scales in %s',
  async (dtype) => {
    const parameters = (scale) => [scalar(dtype, scale), scalar('int8', 0)];
    const [a, b] = [
      tensor('int8', [1, 2], [100, 50]),
      tensor('int8', [2, 3], [8, -8, 1, 8, -8, 2]),
    ];
    const operands = [a, ...parameters(0.5), b, ...parameters(0.5), ...parameters(1)];
    const [y] = await runOperator({ op: 'QLinearMatMul', operands });
    expect([...y.data]).toEqual([127, -128, 50]);
  },
);

test('parameters that do not fit their axis are refused', async () => {
  const [scale, zero] = [vector('float32', [1, 2]), vector('int8', [0, 0])];
  await expect(quantize([1, 2, 3], scale, zero, { axis: 0 })).rejects.toMatchObject({
    code: 'INVALID_MODEL',
    message: expect.stringMatching(/the scale must be one number or have the shape \[3\]/),
  });
});

test('DynamicQuantizeLinear of zeros has a usable scale', async () => {
  const file = writeModel({
    inputs: { x: ['float32', [3]] },
    nodes: [node('DynamicQuantizeLinear', ['x'], ['y', 'scale', 'zero'])],
    outputs: { y: null, scale: null, zero: null },
  });
  const inputs = { x: tensor('float32', [3], [0, 0, 0]) };
  const model = await load(file, { worker: false });
  const [actual, [expected]] = [await model.run(inputs), await runOracle(file, [inputs])];
  model.dispose();
  for (const name in expected) expect([...actual[name].data]).toEqual([...expected[name].data]);
});
