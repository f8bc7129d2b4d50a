// WebNN's operators that its conformance vectors leave out, against onnxruntime or a formula.
import { describe, test } from '@jest/globals';
import { float } from '../support/onnx-writer.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';
import {
  at,
  expectResults,
  floats,
  int32,
  mapped,
  noise,
  onnx,
  permuted,
  reshaped,
  tabulate,
} from './compute.ts';

const x = noise([3, 4]);
const int64 = (...values) => vector('int64', values);

describe('elementwise', () => {
  test.each([
    ['cos', 'Cos'],
    ['sin', 'Sin'],
    ['tan', 'Tan'],
    ['erf', 'Erf'],
    ['gelu', 'Gelu'],
    ['identity', 'Identity'],
    ['reciprocal', 'Reciprocal'],
    ['sign', 'Sign'],
    ['softplus', 'Softplus'],
    ['softsign', 'Softsign'],
  ])('%s', (method, op) => expectResults([x], (b, a) => b[method](a), onnx(op, [x])));

  test('roundEven', () =>
    expectResults(
      [floats([5], [-2.5, -1.5, 0.9, 2.5, 3.5])],
      (b, a) => b.roundEven(a),
      floats([5], [-2, -2, 1, 2, 4]),
    ));

  test('prelu broadcasts both ways', () => {
    const [input, slope] = [noise([3, 1]), noise([4])];
    const expected = tabulate(
      [3, 4],
      (i, j) => at(input, i, 0) * (at(input, i, 0) < 0 ? at(slope, j) : 1),
    );
    return expectResults([input, slope], (b, ...given) => b.prelu(...given), expected);
  });

  const bytes = [vector('uint8', [0, 0, 2, 255, 1]), vector('uint8', [0, 7, 0, 1, 1])];
  test.each([
    ['logicalAnd', (p, q) => !!p && !!q],
    ['logicalOr', (p, q) => !!p || !!q],
    ['logicalXor', (p, q) => !p !== !q],
    ['notEqual', (p, q) => p !== q],
  ])('%s', (method, rule) =>
    expectResults(bytes, (b, ...given) => b[method](...given), mapped(bytes, rule, 'uint8')),
  );

  const odd = floats([4], [Number.NaN, Infinity, -Infinity, 1]);
  test('isNaN, isInfinite, and NaN is not equal to itself', () =>
    expectResults(
      [odd, int32([1], [2 ** 31 - 1])],
      (b, a, whole) => [b.isNaN(a), b.isInfinite(a), b.notEqual(a, a), b.isInfinite(whole)],
      [[1, 0, 0, 0], [0, 1, 1, 0], [1, 0, 0, 0], [0]].map((values) => vector('uint8', values)),
    ));

  test('where', () =>
    expectResults(
      [vector('uint8', [9, 0, 1, 0]), x, scalar('float32', 7)],
      (b, ...given) => b.where(...given),
      tabulate([3, 4], (i, j) => (j % 2 ? 7 : at(x, i, j))),
    ));

  test('clamp saturates its bounds to the type, and takes NaN as none', () =>
    expectResults(
      [vector('int8', [-128, 3, 127])],
      (b, a) => [
        b.clamp(a, { minValue: -1000, maxValue: 3.9 }),
        b.clamp(a, { minValue: Number.NaN, maxValue: Infinity }),
      ],
      [vector('int8', [-128, 3, 3]), vector('int8', [-128, 3, 127])],
    ));

  describe.each([[[1, 1]], [[4, 1]], [[1, 6]], [[4, 2]], [[2, 3]], [[2, 1]], [[4, 6]]])(
    'scales of the shape %j',
    (shape) => {
      const [scale, zero] = [noise(shape, [0.05, 0.2]), noise(shape, [-9, 9], 'int8')];
      const own = (source, i, j) =>
        at(source, Math.floor((i * shape[0]) / 4), Math.floor((j * shape[1]) / 6));
      test('quantizeLinear', () => {
        const real = noise([4, 6], [-15, 15]);
        const rounded = (i, j) => Math.round(at(real, i, j) / own(scale, i, j)) + own(zero, i, j);
        const expected = tabulate(
          [4, 6],
          (i, j) => Math.max(-128, Math.min(127, rounded(i, j))),
          'int8',
        );
        return expectResults(
          [real, scale, zero],
          (b, ...given) => b.quantizeLinear(...given),
          expected,
        );
      });
      test('dequantizeLinear', () => {
        const stored = noise([4, 6], [-128, 127], 'int8');
        const expected = tabulate(
          [4, 6],
          (i, j) => (at(stored, i, j) - own(zero, i, j)) * own(scale, i, j),
        );
        return expectResults(
          [stored, scale, zero],
          (b, ...given) => b.dequantizeLinear(...given),
          expected,
          { open: [1] },
        );
      });
    },
  );
});

test('gemm', () => {
  const tensors = [noise([4, 3]), noise([5, 4]), noise([3, 1])];
  return expectResults(
    tensors,
    (b, p, q, c) => b.gemm(p, q, { c, alpha: 2, beta: 0.5, aTranspose: true, bTranspose: true }),
    onnx('Gemm', tensors, { alpha: float(2), beta: 0.5, transA: 1, transB: 1 }),
  );
});

describe('along an axis', () => {
  test.each([
    ['argMax', 'ArgMax'],
    ['argMin', 'ArgMin'],
  ])('%s', async (method, op) => {
    const kept = await onnx(op, [x], { axis: 1 });
    const narrow = int32([3], [...kept.data].map(Number));
    await expectResults(
      [x],
      (b, a) => [
        b[method](a, 1),
        b[method](a, 1, { keepDimensions: true, outputDataType: 'int64' }),
      ],
      [narrow, kept],
    );
  });

  test.each([
    [0, 0],
    [1, 0],
    [1, 1],
  ])('cumulativeSum, exclusive %i and reversed %i', (exclusive, reverse) =>
    expectResults(
      [x],
      (b, a) => b.cumulativeSum(a, 1, { exclusive: !!exclusive, reversed: !!reverse }),
      onnx('CumSum', [x, scalar('int32', 1)], { exclusive, reverse }),
    ),
  );
});

describe('pooling', () => {
  const image = noise([2, 3, 7, 8]);
  const window = { windowDimensions: [3, 2], padding: [1, 0, 0, 1], strides: [2, 3] };
  const attributes = { kernel_shape: [3, 2], pads: [1, 0, 0, 1], strides: [2, 3] };

  describe.each([
    ['averagePool2d', 'AveragePool'],
    ['maxPool2d', 'MaxPool'],
    ['l2Pool2d', 'LpPool'],
  ])('%s', (method, op) => {
    test('with a window', () =>
      expectResults([image], (b, a) => b[method](a, window), onnx(op, [image], attributes), {
        open: [0, 2],
      }));

    test('over the whole image, channels last', async () => {
      const expected = permuted(await onnx(op, [image], { kernel_shape: [7, 8] }), [0, 2, 3, 1]);
      await expectResults(
        [permuted(image, [0, 2, 3, 1])],
        (b, a) => b[method](a, { layout: 'nhwc' }),
        expected,
      );
    });

    test.each([{ outputShapeRounding: 'ceil' }, { roundingType: 'ceil' }, { outputSizes: [4, 3] }])(
      'rounded up by %j',
      (options) =>
        expectResults(
          [image],
          (b, a) => b[method](a, { windowDimensions: [2, 3], strides: [2, 3], ...options }),
          onnx(op, [image], { kernel_shape: [2, 3], strides: [2, 3], ceil_mode: 1 }),
        ),
    );
  });

  test('with dilations', () =>
    expectResults(
      [image],
      (b, a) =>
        b.maxPool2d(a, { windowDimensions: [2, 2], dilations: [2, 3], outputSizes: [5, 5] }),
      onnx('MaxPool', [image], { kernel_shape: [2, 2], dilations: [2, 3] }),
    ));

  test('a last window that holds nothing of the input gives 0', () =>
    expectResults(
      [int32([1, 1, 1, 4], [-4, -3, -2, -1])],
      (b, a) =>
        b.maxPool2d(a, {
          windowDimensions: [1, 2],
          strides: [1, 2],
          padding: [0, 0, 0, 1],
          outputShapeRounding: 'ceil',
        }),
      int32([1, 1, 1, 3], [-3, -1, 0]),
    ));
});

describe('resample2d', () => {
  const image = noise([1, 2, 5, 4]);
  const resize = (source, sizes, attributes) =>
    onnx('Resize', [source, undefined, undefined, int64(...sizes)], attributes);

  test.each([
    ['nearest-neighbor', 'nearest'],
    ['linear', 'linear'],
  ])('%s', async (mode, name) => {
    const expected = await resize(image, [1, 2, 7, 8], { mode: name });
    const options = [
      { scales: [1.5, 2] },
      { sizes: [7, 8], scales: [9, 9] },
      { sizes: [8, 7], axes: [3, 2] },
    ];
    for (const open of [[], [2, 3]]) {
      const make = (b, a) => options.map((each) => b.resample2d(a, { mode, ...each }));
      await expectResults([image], make, [expected, expected, expected], { open });
    }
  });

  test('of bytes, rounds', () =>
    expectResults(
      [tensor('uint8', [1, 1, 1, 2], [0, 255])],
      (b, a) => b.resample2d(a, { mode: 'linear', scales: [1, 2] }),
      tensor('uint8', [1, 1, 1, 4], [0, 64, 191, 255]),
    ));
});

describe('movement', () => {
  test.each([
    ['constant', 'constant'],
    ['edge', 'edge'],
    ['reflection', 'reflect'],
  ])('pad in the mode %s', (mode, name) =>
    expectResults(
      [x],
      (b, a) => b.pad(a, [1, 2], [2, 0], { mode, value: 9 }),
      onnx('Pad', [x, int64(1, 2, 2, 0), scalar('float32', 9)], { mode: name }),
      { open: [0] },
    ),
  );

  test('reverse', () =>
    expectResults(
      [x],
      (b, a) => [b.reverse(a), b.reverse(a, { axes: [1] }), b.reverse(a, { axes: [] })],
      [
        tabulate([3, 4], (i, j) => at(x, 2 - i, 3 - j)),
        tabulate([3, 4], (i, j) => at(x, i, 3 - j)),
        x,
      ],
    ));

  test('tile', () =>
    expectResults([x], (b, a) => b.tile(a, [2, 3]), onnx('Tile', [x, int64(2, 3)])));

  test.each([
    [true, 0],
    [true, 1],
    [false, -1],
  ])('triangular, upper %s from diagonal %i', (upper, diagonal) =>
    expectResults(
      [x],
      (b, a) => b.triangular(a, { upper, diagonal }),
      onnx('Trilu', [x, scalar('int64', diagonal)], { upper: +upper }),
    ),
  );

  test('a shape may hold a named dimension, and one that is left to follow', () =>
    expectResults(
      [x],
      (b, a) => [
        b.reshape(a, ['axis0', 2, 2]),
        b.reshape(a, [null, 6]),
        b.slice(a, [0, 1], ['axis0', 1]),
        b.expand(b.constant('float32', 5), ['axis0']),
        b.dimension(a, 0),
      ],
      [
        reshaped(x, [3, 2, 2]),
        reshaped(x, [2, 6]),
        tabulate([3, 1], (i) => at(x, i, 1)),
        floats([3], [5, 5, 5]),
        scalar('int32', 3),
      ],
      { open: [0] },
    ));
});

describe('an index out of range is clamped, as WebNN asks', () => {
  const wild = int32([3, 2], [0, 9, -1, 1, -70, 2]);
  const tame = tensor('int64', [3, 2], [0, 3, -1, 1, -4, 2]);
  const tuples = tensor('int64', [3, 2], [0, 3, -1, 1, -3, 2]);
  const updates = noise([3, 2]);

  test('gatherElements', () =>
    expectResults(
      [x, wild],
      (b, ...given) => b.gatherElements(...given, { axis: 1 }),
      onnx('GatherElements', [x, tame], { axis: 1 }),
    ));
  test('scatterElements', () =>
    expectResults(
      [x, wild, updates],
      (b, ...given) => b.scatterElements(...given, { axis: 1 }),
      onnx('ScatterElements', [x, tame, updates], { axis: 1 }),
    ));
  test('gatherND', () =>
    expectResults([x, wild], (b, ...given) => b.gatherND(...given), onnx('GatherND', [x, tuples]), {
      open: [0],
    }));
  test('scatterND', () => {
    const three = noise([3]);
    return expectResults(
      [x, wild, three],
      (b, ...given) => b.scatterND(...given),
      onnx('ScatterND', [x, tuples, three]),
    );
  });
});

test('scatter sums into zeros, whose shape may be an operand', () => {
  const expected = floats([3, 2], [3, 4, 0, 0, 6, 8]);
  return expectResults(
    [int32([3, 1], [2, 0, 2]), floats([3, 2], [1, 2, 3, 4, 5, 6]), int32([2], [3, 2])],
    (b, indices, updates, shape) => [
      b.scatter(indices, updates, [3, 2]),
      b.scatter(indices, updates, shape),
    ],
    [expected, expected],
  );
});
