// Indexing, ordering and sampling against ONNX Runtime, at sizes that cross their kernels' blocks.
import { outputsDifference } from '../support/compare.ts';
import { float } from '../support/onnx-writer.ts';
import { Random } from '../support/random.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';
import { runOnOracle, runOperator } from './single.ts';

const random = new Random(2);
const data = (...shape) => random.tensor('float32', shape);
const within = (low, high, ...shape) => random.tensor('float32', shape, [low, high]);
const whole = (dtype, low, high, ...shape) => {
  const { data } = random.tensor('int32', shape, [low, high]);
  return tensor(dtype, shape, data);
};
const ints = (...values) => vector('int64', values);
const int = (value) => scalar('int64', value);
const number = (value) => vector('float32', [value]);

const eachOf = (options: Record<string, unknown[]>) =>
  Object.entries(options).reduce(
    (all, [name, values]) => all.flatMap((each) => values.map((v) => ({ ...each, [name]: v }))),
    [{}],
  );

// operator, operands, attributes, results, opset
const CASES = [
  ...eachOf({ axis: [0, 1, 2], select_last_index: [0, 1] }).flatMap((attributes) => [
    ['ArgMax', [whole('float32', -9, 9, 3, 7, 301)], attributes],
    ['ArgMin', [whole('int32', -99, 99, 3, 300, 5)], attributes],
  ]),
  ...eachOf({ largest: [0, 1] }).flatMap((attributes) => [
    ['TopK', [whole('float32', -50, 50, 2, 999, 3), ints(7)], { ...attributes, axis: 1 }, 2],
    ['TopK', [whole('float32', -999, 999, 270_001), ints(64)], attributes, 2],
    ['TopK', [whole('float32', -999, 999, 140_001), ints(300)], attributes, 2],
    ['TopK', [whole('int32', -9999, 9999, 2, 40_000), ints(20_000)], attributes, 2],
    ['TopK', [whole('int64', -9, 9, 3, 600), ints(5)], attributes, 2],
    ['TopK', [whole('float32', -9, 9, 3, 200, 7), ints(3)], { ...attributes, axis: 1 }, 2],
    ['TopK', [whole('float32', -9, 9, 9, 16), ints(16)], attributes, 2],
    ['TopK', [data(5, 512), ints(1)], attributes, 2],
    ['TopK', [data(700), ints(700)], attributes, 2],
  ]),
  ['TopK', [data(50_000), ints(3000)], {}, 2],
  ['TopK', [data(2, 3), ints(0)], {}, 2],
  ['TopK', [data(2, 9)], { k: 4 }, 2, 9],
  ...eachOf({ sorted: [0, 1] }).flatMap((attributes) => [
    ['Unique', [whole('int64', -3000, 3000, 35_000)], attributes, 4],
    ['Unique', [whole('float32', -1, 1, 2, 90, 2)], { ...attributes, axis: -2 }, 4],
    ['Unique', [vector('string', ['pear', '', 'é', 'pea', 'pear', 'Z', ''])], attributes, 4],
    [
      'Unique',
      [tensor('string', [3, 2], ['a', 'z', 'a', 'b', 'a', 'z'])],
      { ...attributes, axis: 0 },
      4,
    ],
  ]),
  ...eachOf({ exclusive: [0, 1], reverse: [0, 1] }).flatMap((attributes) => [
    ['CumSum', [data(2, 130, 67), int(1)], attributes],
    ['CumSum', [whole('int64', -9, 9, 2, 9000), int(-1)], attributes],
    ['CumSum', [data(3, 4099), int(0)], attributes],
    ['CumSum', [whole('float32', -9, 9, 37, 1100), int(1)], attributes],
  ]),
  ['GatherElements', [data(3, 40, 70), whole('int32', -40, 39, 2, 55, 33)], { axis: 1 }],
  ['GatherElements', [whole('uint8', 0, 255, 2, 9), whole('int64', -9, 8, 2, 1500)], { axis: 1 }],
  ['GatherND', [data(3, 5, 6, 7), whole('int64', -5, 4, 3, 700, 2)], { batch_dims: 1 }],
  ['GatherND', [data(3, 9000), whole('int64', 0, 2, 4, 1)]],
  ...eachOf({ reduction: ['none', 'add', 'mul', 'max', 'min'] }).flatMap((attributes) => [
    ['ScatterElements', [data(9, 7), whole('int64', -9, 8, 30, 6), data(30, 6)], attributes],
    ['ScatterND', [data(4, 5, 7), whole('int64', -4, 3, 3, 9, 2), data(3, 9, 7)], attributes],
    [
      'ScatterND',
      [whole('int32', -9, 9, 3, 300), whole('int64', 0, 2, 5, 1), whole('int32', -9, 9, 5, 300)],
      attributes,
    ],
  ]),
  ['ScatterND', [data(2, 3), whole('int64', 0, 0, 0, 1), data(0, 3)]],
  ...eachOf({ center_point_box: [0, 1] }).map((attributes) => [
    'NonMaxSuppression',
    [within(0, 1, 2, 700, 4), data(2, 3, 700), ints(150), number(0.4), number(-0.5)],
    attributes,
  ]),
  ['NonMaxSuppression', [data(1, 200, 4), data(1, 2, 200), ints(2n ** 62n), number(0.2)]],
  ['NonMaxSuppression', [data(1, 5, 4), data(1, 2, 5)]],
  ...eachOf({
    mode: ['linear', 'nearest', 'cubic'],
    padding_mode: ['zeros', 'border', 'reflection'],
    align_corners: [0, 1],
  }).map((attributes) => [
    'GridSample',
    [data(2, 3, 5, 6), within(-3, 3, 2, 13, 11, 2)],
    attributes,
  ]),
  ['GridSample', [data(1, 130, 3, 4, 2), within(-1.5, 1.5, 1, 2, 3, 4, 3)]],
  ['AffineGrid', [data(2, 2, 3), ints(2, 1, 3, 5)]],
  ...eachOf({
    mode: ['avg', 'max'],
    sampling_ratio: [0, 3],
    coordinate_transformation_mode: ['half_pixel', 'output_half_pixel'],
  }).map((attributes) => [
    'RoiAlign',
    [
      data(2, 67, 9, 11),
      tensor(
        'float32',
        [3, 4],
        [1.2, 2.1, 17.3, 14.9, -90.3, -7.7, 140.1, 33.1, 4.1, 4.3, 4.9, 5.2],
      ),
      ints(1, 0, 1),
    ],
    { ...attributes, output_height: 3, output_width: 2, spatial_scale: 0.5 },
    1,
    16,
  ]),
  [
    'MaxRoiPool',
    [data(2, 3, 9, 11), tensor('float32', [2, 5], [1, 1.2, 2, 17, 15, 0, -9, -7, 40, 9])],
    { pooled_shape: [3, 4], spatial_scale: 0.5 },
  ],
  [
    'DeformConv',
    [data(2, 4, 6, 5), data(6, 2, 2, 3), within(-2, 2, 2, 24, 3, 4), data(6), data(2, 12, 3, 4)],
    { group: 2, offset_group: 2, strides: [2, 1], dilations: [2, 1], pads: [1, 0, 0, 1] },
  ],
  [
    'Col2Im',
    [data(2, 12, 12), ints(6, 5), ints(2, 3)],
    { strides: [2, 1], dilations: [2, 1], pads: [1, 0, 0, 1] },
  ],
  ['Col2Im', [data(1, 16, 1500), ints(6010), ints(16)], { strides: [4], pads: [3, 0] }],
  ['Col2Im', [data(1, 18, 78 * 68), ints(80, 70), ints(3, 3)]],
  ['Col2Im', [data(2, 24, 24), ints(3, 7, 6), ints(2, 2, 3)], { strides: [1, 2, 1] }],
  ['Col2Im', [data(1, 2, 1), ints(1), ints(2)], { strides: [10], pads: [5, 0] }],
  ['Det', [data(2, 3, 7, 7)]],
  ['Det', [data(2, 14, 14)]],
  ['Pow', [within(0, 9, 999), within(-9, 9, 999)]],
  ['Det', [tensor('float32', [2, 2, 2], [0, 1, 1, 0, 0, 1, 0, 2])]],
  ['STFT', [data(2, 300, 1), int(17), data(40)], {}, 1, 17],
  ['STFT', [data(1, 64, 2), int(8), null, int(16)], { onesided: 0 }, 1, 17],
  [
    'MelWeightMatrix',
    [int(80), int(400), int(16000), scalar('float32', 20), scalar('float32', 7600)],
  ],
  // ONNX's own tests of these are disputed.
  [
    'MaxUnpool',
    [data(1, 2, 2, 1), tensor('int64', [1, 2, 2, 1], [1, 9, 15, 29]), ints(1, 2, 5, 3)],
    { kernel_shape: [2, 2], strides: [2, 2] },
  ],
  [
    'MaxUnpool',
    [data(1, 1, 3), tensor('int64', [1, 1, 3], [0, 2, 4])],
    { kernel_shape: [3], strides: [2], pads: [1, 1] },
  ],
  ...['linear', 'cubic'].map((mode) => [
    'Resize',
    [data(1, 1, 4, 9), null, vector('float32', [1, 1, 0.6, 0.8])],
    { mode, coordinate_transformation_mode: 'align_corners', cubic_coeff_a: float(-0.75) },
  ]),
].map(([op, operands, attributes = {}, results, opset], i) => ({
  op,
  operands,
  attributes,
  results,
  opset,
  constants: i % 2 === 0,
}));

test.each(CASES)('$op agrees with ONNX Runtime (case $#)', async (single) => {
  const actual = await runOperator(single, { threads: 2 });
  // ONNX Runtime's transform leaves over 2e-5 in imaginary parts that are exactly 0.
  const tolerance = { rtol: 1e-4, atol: single.op === 'STFT' ? 1e-4 : 2e-5 };
  expect(outputsDifference(actual, await runOnOracle(single), tolerance)).toBeUndefined();
});

describe.each(['float32', 'float64', 'float16'])('NaN and the zeros of %s', (dtype) => {
  const x = vector(dtype, [0, -Infinity, NaN, -0, Infinity, NaN, 0]);
  const last = async (op, operands, attributes, results = 1) =>
    Array.from((await runOperator({ op, operands, attributes, results })).at(-1).data, Number);

  test('the first NaN is both extremes, as in NumPy', async () => {
    expect([await last('ArgMax', [x]), await last('ArgMin', [x])]).toEqual([[2], [2]]);
    expect(await last('ArgMin', [x], { select_last_index: 1 })).toEqual([5]);
  });

  test('NaN sorts above infinity, and the zeros stay in their order', async () => {
    expect(await last('TopK', [x, ints(7)], {}, 2)).toEqual([2, 5, 4, 0, 3, 6, 1]);
    expect(await last('TopK', [x, ints(5)], { largest: 0 }, 2)).toEqual([1, 0, 3, 6, 4]);
  });
});

test.each([
  [1, [2, 5, 4, 0, 3, 6, 1]],
  [0, [1, 0, 3, 6, 4, 2, 5]],
])('many short lines order NaN and the zeros alike, with largest = %d', async (largest, order) => {
  const five = (line) => Array(5).fill(line).flat();
  const x = tensor('float32', [5, 7], five([0, -Infinity, NaN, -0, Infinity, NaN, 0]));
  const single = { op: 'TopK', operands: [x, ints(7)], attributes: { largest }, results: 2 };
  expect(Array.from((await runOperator(single))[1].data, Number)).toEqual(five(order));
});

test('a byte above 1 is found anywhere among booleans', async () => {
  const x = tensor('bool', [200], Array(200).fill(1));
  x.data[70] = 128;
  await expect(runOperator({ op: 'Not', operands: [x] })).rejects.toThrow(/128 at index 70/);
});

test('neighbouring 64-bit integers are told apart', async () => {
  const x = vector('uint64', [2n ** 63n, 5, 2n ** 63n + 1n, 2n ** 63n - 1n]);
  const [, places] = await runOperator({ op: 'TopK', operands: [x, ints(4)], results: 2 });
  expect(places).toEqual(ints(2, 0, 3, 1));
});

test.each([
  ['align_corners', 3600, 7200, (at) => Math.ceil((at * 3599) / 7199)],
  ['asymmetric', 8192, 8193, (at) => Math.min(Math.ceil((at * 8192) / 8193), 8191)],
])('a long %s resize takes no near miss for a tie', async (mode, from, to, source) => {
  const x = tensor('float32', [from], [...Array(from).keys()]);
  const [y] = await runOperator({
    op: 'Resize',
    operands: [x, null, null, ints(to)],
    attributes: { nearest_mode: 'ceil', coordinate_transformation_mode: mode },
  });
  expect([...y.data]).toEqual([...Array(to).keys()].map(source));
});

test('nothing has no unique elements', async () => {
  const results = await runOperator({ op: 'Unique', operands: [data(0)], results: 4 });
  expect(results.map(({ shape }) => shape)).toEqual([[0], [0], [0], [0]]);
});

test.each([
  ['GatherElements', [data(5), ints(0, 1, 5, 2, 3)]],
  ['GatherElements', [data(5), ints(0, 2n ** 32n, 1, 2, 3)]],
  ['GatherElements', [data(0), ints(0)]],
  ['GatherND', [data(2, 3), ints(0, 3)]],
  ['ScatterElements', [data(5), ints(-6, 0, 0, 0), data(4)]],
  ['ScatterND', [data(2, 3), ints(-3), data(3)]],
  ['MaxUnpool', [data(1, 1, 1), tensor('int64', [1, 1, 1], [2])], { kernel_shape: [2] }],
  ['TensorScatter', [data(2, 4, 1), data(2, 2, 1), ints(3, 0)]],
  ['RoiAlign', [data(2, 1, 3, 3), data(1, 4), ints(2)]],
])('an index out of range fails %s (case %#)', async (op, operands, attributes = {}) => {
  await expect(runOperator({ op, operands, attributes, opset: 24 })).rejects.toMatchObject({
    code: 'RUN_FAILED',
  });
});

test.each([[1e30], [Infinity], [NaN]])('a coordinate of %d ends quickly', async (far) => {
  const image = within(1, 2, 1, 1, 3, 3);
  const box = tensor('float32', [1, 4], [-far, -far, far, far]);
  for (const single of [
    { op: 'RoiAlign', operands: [image, box, ints(0)] },
    { op: 'GridSample', operands: [image, tensor('float32', [1, 1, 1, 2], [far, 0])] },
  ]) {
    const [y] = await runOperator(single);
    expect(Math.abs(y.data[0]) > 1e-6).toBe(false);
  }
});
