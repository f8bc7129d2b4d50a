// Graphs with QuantizeLinear and DequantizeLinear run on the integers, and keep their results.
import { convert, load } from 'siskin';
import { node } from '../support/onnx-writer.ts';
import { elementCount, scalar, vector } from '../support/tensors.ts';
import { Graph } from './graph.ts';
import { someConvolution } from './sweep.ts';

const TYPES = ['uint8', 'int8'];
const seeds = (count: number) => Array.from({ length: count }, (_, seed) => seed);
const withoutTransposes = (ops: string[]) => ops.filter((op) => op !== 'Transpose');

function bias(g: Graph, channels: number) {
  const stored = g.constant(g.tensor('int32', [channels], [-9000, 9000]));
  return g.op('DequantizeLinear', [stored, g.number(1e-4)]);
}

const clipped = (g: Graph, x: string) => g.op('Clip', [x, g.number(-0.9), g.number(1.7)]);

test.each(seeds(60))('convolution %d is one integer step', async (seed) => {
  const g = new Graph(seed);
  const { input, weights, attributes } = someConvolution(g);
  const operands = [
    g.activations(g.pick(TYPES), input),
    g.weights(g.pick(TYPES), weights, g.pick([0, undefined])),
    ...(g.chance() ? [bias(g, weights[0])] : []),
  ];
  let y = g.op('Conv', operands, attributes);
  if (g.chance(0.3)) y = clipped(g, y);
  if (g.chance(0.8)) y = g.quantized(y, g.pick(TYPES), elementCount(weights.slice(1)) ** 0.5);
  expect(withoutTransposes(await g.check(y))).toEqual(['IntegerConv']);
});

test.each(seeds(32))('square depthwise convolution %d is one integer step', async (seed) => {
  const g = new Graph(seed);
  const [size, stride] = [seed & 1 ? 3 : 5, seed & 2 ? 1 : 2];
  const channels = g.pick([8, 13, 24, 500]);
  const x = g.activations(g.pick(TYPES), [2, channels, g.int(9, 11), g.int(size, 40)]);
  const weights = g.weights(g.pick(TYPES), [channels, 1, size, size], 0, seed % 5 > 0);
  const y = g.op('Conv', [x, weights, bias(g, channels)], {
    group: channels,
    strides: [g.int(1, 3), stride],
    dilations: [g.pick([1, 1, 2]), 1],
    pads: seeds(4).map(() => g.int(0, size)),
  });
  const ops = await g.check(g.quantized(g.chance() ? clipped(g, y) : y, g.pick(TYPES), size));
  expect(withoutTransposes(ops)).toEqual(['IntegerConv']);
});

test.each(seeds(32))('dense layer %d is one integer step', async (seed) => {
  const g = new Graph(seed);
  const [rows, depth, columns] = [g.int(1, 60), g.int(1, 90), g.pick([7, 8, 72, 90])];
  const x = g.activations(g.pick(TYPES), [rows, depth]);
  const weights = (shape, axis) => g.weights(g.pick(TYPES), shape, g.pick([axis, undefined]));
  let y = g.chance()
    ? g.op('Gemm', [x, weights([columns, depth], 0), bias(g, columns)], { transB: 1 })
    : g.op('Add', [g.op('MatMul', [x, weights([depth, columns], 1)]), bias(g, columns)]);
  if (g.chance()) y = g.op('Relu', [y]);
  if (g.chance(0.7)) y = g.quantized(y, g.pick(TYPES), depth ** 0.5);
  expect(await g.check(y)).toEqual(['IntegerMatMul']);
});

test('a product of two activations is an integer step', async () => {
  const g = new Graph(1);
  const keys = g.op('Transpose', [g.activations('int8', [2, 9, 20])], { perm: [0, 2, 1] });
  const y = g.op('MatMul', [g.activations('uint8', [2, 7, 20]), keys]);
  expect(await g.check(g.quantized(y, 'int8', 4))).toEqual(['Transpose', 'IntegerMatMul']);
});

test('scales for each row of the input stay on the integers', async () => {
  const g = new Graph(1);
  const stored = [g.input(g.bytes('int8', [13, 20])), ...g.parameters('int8', 1, [13])];
  const x = g.op('DequantizeLinear', stored, { axis: 0 });
  expect(await g.check(g.op('MatMul', [x, g.weights('int8', [20, 11], 1)]))).toEqual([
    'IntegerMatMul',
  ]);
});

test('scales along the summed axis leave the product to floats', async () => {
  const g = new Graph(1);
  const y = g.op('MatMul', [g.activations('int8', [5, 12]), g.weights('int8', [12, 12], 0)]);
  expect(await g.check(y)).toEqual(['Dequantize', 'MatMul']);
});

test('a sum too long for int32 is left to floats', async () => {
  const g = new Graph(1);
  const full = (shape) => g.tensor('uint8', shape, [250, 255]);
  const factors = [g.input(full([2, 40000])), g.constant(full([40000, 3]))];
  const y = g.op(
    'MatMul',
    factors.map((stored) => g.op('DequantizeLinear', [stored, g.number(0.01)])),
  );
  expect(await g.check(y, { rms: 1e-4 })).toEqual(['Dequantize', 'MatMul']);
});

test('layout changes and padding vanish between quantized layers', async () => {
  const g = new Graph(2);
  const requantized = (x) => {
    const parameters = g.parameters('int8', 4);
    return g.op('DequantizeLinear', [g.op('QuantizeLinear', [x, ...parameters]), ...parameters]);
  };
  const conv = (x, size) =>
    requantized(g.op('Conv', [x, g.weights('int8', [4, 4, size, size], 0)]));
  const first = conv(g.activations('int8', [1, 4, 6, 6]), 1);
  const padded = g.op('Pad', [first, g.ints([0, 0, 1, 1, 0, 0, 1, 1])]);
  const sum = requantized(g.op('Add', [conv(padded, 3), first]));
  const pooled = g.op('MaxPool', [requantized(g.op('Tanh', [sum]))], { kernel_shape: [2, 2] });
  expect(await g.check(conv(pooled, 1), { rms: 1e-2 })).toEqual([
    ...['Transpose', 'IntegerConv', 'IntegerConv', 'IntegerBinary', 'Lookup', 'Pool'],
    ...['IntegerConv', 'Dequantize', 'Transpose'],
  ]);
});

test('a converted model keeps its weights as bytes, and its results', async () => {
  const g = new Graph(2);
  const x = g.activations('uint8', [1, 200, 4, 4]);
  const file = g.file(
    g.quantized(g.op('Conv', [x, g.weights('int8', [100, 200, 1, 1], 0)]), 'int8', 9),
  );
  const converted = await convert(file);
  expect(converted.length).toBeLessThan(1.3 * 100 * 200);
  const models = [await load(file), await load(converted)];
  expect(await models[1].run(g.inputs)).toEqual(await models[0].run(g.inputs));
  for (const model of models) model.dispose();
});

describe.each(TYPES)('on %s', (dtype) => {
  test.each([
    ['Add', [2, 5, 37], [2, 5, 37]],
    ['Sub', [2, 5, 37], [37]],
    ['Sub', [5, 1], [2, 5, 24]],
    ['Mul', [2, 5, 37], [2, 1, 37]],
  ])('%s of %j and %j is one step', async (op, left, right) => {
    const g = new Graph(3);
    const y = g.op(op, [g.activations(dtype, left), g.activations('int8', right)]);
    expect(await g.check(g.quantized(clipped(g, y), dtype, 1))).toEqual(['IntegerBinary']);
  });

  test.each([
    ['another scale', (_, x) => x],
    ['a sigmoid', (g, x) => g.op('Sigmoid', [x])],
    ['a swish in pieces', (g, x) => g.op('Mul', [x, g.op('Sigmoid', [x])])],
    ['a division by a number', (g, x) => g.op('Div', [x, g.number(1.3)])],
    [
      'a quantized gate',
      (g, x) => {
        const parameters = g.parameters(dtype, 1);
        const gate = g.op('QuantizeLinear', [g.op('Sigmoid', [x]), ...parameters]);
        return g.op('Mul', [x, g.op('DequantizeLinear', [gate, ...parameters])]);
      },
    ],
  ])('%s is one table', async (_, formula) => {
    const g = new Graph(4);
    const y = formula(g, g.activations(dtype, [3, 333]));
    expect(await g.check(g.quantized(y, 'int8', 0.8))).toEqual(['Lookup']);
  });

  const doubled = (g) => g.constant(vector('float32', [1, 1, 2, 2]));
  test.each([
    ['Slice', (g, x) => g.op('Slice', [x, g.ints([1]), g.ints([9]), g.ints([3]), g.ints([2])])],
    ['Gather', (g, x) => g.op('Gather', [x, g.ints([4, 0, 4])], { axis: 1 })],
    ['Pad', (g, x) => g.op('Pad', [x, g.ints([0, 1, 2, 0, 0, 0, 1, 3])])],
    ['Resize', (g, x) => g.op('Resize', [x, '', doubled(g)])],
    ['Concat', (g, x) => g.op('Concat', [x, x], { axis: 2 })],
    [
      'Pool',
      (g, x) =>
        g.op('MaxPool', [x], {
          kernel_shape: [3, 2],
          strides: [2, 1],
          dilations: [1, 2],
          pads: [1, 1, 2, 0],
        }),
    ],
  ])('%s moves the integers', async (op, move) => {
    const g = new Graph(5);
    const [x, ...parameters] = g.stored(dtype, [2, 21, 7, 10]);
    const moved = move(g, g.op('DequantizeLinear', [x, ...parameters]));
    const y = g.op('QuantizeLinear', [moved, ...parameters]);
    expect(withoutTransposes(await g.check(y))).toEqual([op]);
  });

  test('a maximum under a negative scale is taken of the floats', async () => {
    const g = new Graph(6);
    const x = g.op('DequantizeLinear', [g.input(g.bytes(dtype, [1, 2, 30])), g.number(-0.1)]);
    await g.check(g.op('MaxPool', [x], { kernel_shape: [3] }));
  });
});

test.each([
  ['MatMulInteger', [2, 9, 40], [40, 21], [21], [21], {}],
  ['MatMulInteger', [9, 40], [40, 21], [], [21], {}],
  ['ConvInteger', [1, 5, 9, 9], [6, 5, 3, 3], [], [1, 6, 1, 1], { pads: [1, 1, 1, 1] }],
  ['ConvInteger', [1, 6, 9, 9], [6, 1, 3, 3], [], [1, 6, 1, 1], { pads: [1, 1, 1, 1], group: 6 }],
])('a dynamic %s of %j and %j takes in its scale and bias', async (op, x, w, each, b, window) => {
  const g = new Graph(7);
  g.nodes.push(node('DynamicQuantizeLinear', [g.input(g.tensor('float32', x))], ['q', 's', 'z']));
  const [scale, zero] = g.parameters('uint8', 1, each);
  const sums = g.op(op, ['q', g.constant(g.bytes('uint8', w)), 'z', zero], window);
  const scaled = g.op('Mul', [g.op('Cast', [sums], { to: 1 }), g.op('Mul', ['s', scale])]);
  const ops = withoutTransposes(
    await g.check(g.op('Add', [g.constant(g.tensor('float32', b)), scaled])),
  );
  expect(ops.at(-1)).toMatch(/^Integer/);
});

test.each(['int16', 'uint16'])('%s activations go through floats', async (dtype) => {
  const g = new Graph(8);
  const parameters = [g.number(0.0001), g.constant(scalar(dtype, 9000))];
  const x = g.op('QuantizeLinear', [g.input(g.tensor('float32', [9, 31])), ...parameters]);
  const y = g.op('MatMul', [
    g.op('DequantizeLinear', [x, ...parameters]),
    g.weights('int8', [31, 7], 1),
  ]);
  await g.check(g.op('QuantizeLinear', [y, ...parameters]));
});
