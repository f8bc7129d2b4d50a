// Operators on the types that have no fast kernel.
import { outputsDifference } from '../support/compare.ts';
import { Random } from '../support/random.ts';
import { DTYPES, scalar, tensor, vector } from '../support/tensors.ts';
import { runOnOracle, runOperator } from './single.ts';

const random = new Random(4);
const data = (...shape) => random.tensor('float32', shape);
const ints = (...values) => vector('int64', values);
const doubles = (shape, values) => tensor('float64', shape, values);
const window = { kernel_shape: [3, 2], strides: [2, 1], pads: [1, 0, 1, 1], ceil_mode: 1 };
const lengths = vector('int32', [2, 4]);

// operator, operands, attributes, results
const CASES = [
  ['Softmax', [data(2, 5, 3)], { axis: 1 }],
  ['LogSoftmax', [data(2, 5)]],
  ['LayerNormalization', [data(2, 3, 4), data(3, 4), data(3, 4)], { axis: 1 }],
  ['InstanceNormalization', [data(2, 3, 4, 2), data(3), data(3)]],
  ['LRN', [data(2, 6, 2, 3)], { size: 3, alpha: 0.5 }],
  ['MaxPool', [data(2, 3, 6, 5)], { ...window, dilations: [1, 2] }, 2],
  ['AveragePool', [data(2, 3, 6, 5)], window],
  ['AveragePool', [data(2, 3, 6, 5)], { ...window, count_include_pad: 1 }],
  ['LpPool', [data(1, 2, 3, 4, 5)], { kernel_shape: [2, 2, 3] }],
  [
    'Conv',
    [data(2, 4, 6, 5), data(6, 2, 3, 2), data(6)],
    { group: 2, strides: [2, 1], pads: [1, 0, 1, 1] },
  ],
  ['Conv', [data(1, 3, 9), data(3, 1, 3)], { group: 3, dilations: [2] }],
  [
    'ConvTranspose',
    [data(2, 4, 3, 2), data(4, 3, 3, 2), data(6)],
    { group: 2, strides: [2, 3], pads: [1, 0, 0, 1], output_padding: [1, 0] },
  ],
  ['Resize', [data(1, 2, 4, 5), null, null, ints(1, 2, 7, 3)], { mode: 'linear' }],
  ['Resize', [data(1, 2, 4, 5), null, null, ints(1, 2, 7, 3)], { mode: 'cubic' }],
  ['GridSample', [data(1, 2, 4, 5), data(1, 3, 3, 2)]],
  ['RoiAlign', [data(1, 2, 4, 5), tensor('float32', [1, 4], [0.3, 1, 4, 3.2]), ints(0)]],
  ['Det', [data(2, 4, 4)]],
  ['RNN', [data(4, 2, 3), data(1, 5, 3), data(1, 5, 5), data(1, 10)], { hidden_size: 5 }, 2],
  ...[0, 1].map((linear_before_reset) => [
    'GRU',
    [data(4, 2, 3), data(2, 15, 3), data(2, 15, 5), data(2, 30), lengths, data(2, 2, 5)],
    { hidden_size: 5, direction: 'bidirectional', linear_before_reset },
    2,
  ]),
  [
    'LSTM',
    [
      data(4, 2, 3),
      data(1, 8, 3),
      data(1, 8, 2),
      data(1, 16),
      lengths,
      data(1, 2, 2),
      data(1, 2, 2),
      data(1, 6),
    ],
    { hidden_size: 2, direction: 'reverse' },
    3,
  ],
].map(([op, operands, attributes = {}, results]) => ({ op, operands, attributes, results }));

const widened = (x) => (x?.dtype === 'float32' ? doubles(x.shape, x.data) : x);

test.each(CASES)('$op of float64 agrees with ONNX Runtime in float32 (case $#)', async (single) => {
  const expected = (await runOnOracle(single)).map(widened);
  for (const constants of [false, true]) {
    const actual = await runOperator({
      ...single,
      operands: single.operands.map(widened),
      constants,
    });
    expect(outputsDifference(actual, expected, { atol: 1e-5 })).toBeUndefined();
  }
});

// Float32 would lose each of these differences.
const TINY = 2 ** -40;
const pair = doubles([1, 1, 2], [1, 1 + TINY]);

test.each([
  ['Softmax', [pair], {}, [0.5 - TINY / 4, 0.5 + TINY / 4]],
  ['Conv', [pair, doubles([1, 1, 2], [-1, 1])], {}, [TINY]],
  ['AveragePool', [pair], { kernel_shape: [2] }, [1 + TINY / 2]],
  ['LayerNormalization', [pair, doubles([2], [1, 1])], { epsilon: 0.25 }, [-TINY, TINY]],
  ['Resize', [pair, null, null, ints(1, 1, 1)], { mode: 'linear' }, [1 + TINY / 2]],
  ['CumProd', [pair, scalar('int64', 2)], { reverse: 1 }, [1 + TINY, 1 + TINY]],
])('%s keeps the precision of float64', async (op, operands, attributes, expected) => {
  const [y] = await runOperator({ op, operands, attributes, opset: 26 });
  expect(outputsDifference([y], [doubles(y.shape, expected)], { rtol: 1e-15 })).toBeUndefined();
});

test.each([
  ['uint8', 'linear', [10, 21], [10, 13, 18, 21]],
  ['int32', 'linear', [2 ** 30, 2 ** 30 + 4], [0, 1, 3, 4].map((more) => 2 ** 30 + more)],
  // The cubic overshoots both ends by a tenth of the step.
  ['uint8', 'cubic', [0, 255], [0, 58, 197, 255]],
])('a resize of %s, %s, rounds and saturates', async (dtype, mode, given, expected) => {
  const operands = [vector(dtype, given), null, null, ints(4)];
  const [y] = await runOperator({ op: 'Resize', operands, attributes: { mode } });
  expect(y).toEqual(vector(dtype, expected));
});

test('Gemm of integers truncates only its result', async () => {
  const operands = [3, 5, 1].map((x) => tensor('int32', [1, 1], [x]));
  const [y] = await runOperator({ op: 'Gemm', operands, attributes: { alpha: 0.5, beta: 0.75 } });
  expect([...y.data]).toEqual([8]);
});

describe.each([
  ['int4', 4],
  ['uint4', 4],
  ['float4e2m1', 4],
  ['int2', 2],
  ['uint2', 2],
])('elements of %s', (dtype, bits) => {
  const perByte = 8 / bits;
  function packed({ shape, data }) {
    const bytes = new Uint8Array(Math.ceil(data.length / perByte));
    for (const [i, x] of data.entries())
      bytes[Math.floor(i / perByte)] |= x << ((i % perByte) * bits);
    return { dtype, shape, data: bytes };
  }
  const codes = (...shape) => random.tensor('uint8', shape, [0, 2 ** bits - 1]);

  test.each([
    ['Transpose', [codes(3, 5)]],
    ['Pad', [codes(3, 5), ints(1, 0, 0, 2), codes()]],
    ['Slice', [codes(3, 5), ints(1, 1), ints(3, 4)]],
    ['Gather', [codes(3, 5), ints(2, 0, 2)]],
    ['Reshape', [codes(3, 5), ints(-1)]],
  ])('move through %s as bytes do', async (op, operands) => {
    const [expected] = await runOnOracle({ op, operands });
    const narrow = operands.map((x) => (x.dtype === 'uint8' ? packed(x) : x));
    expect(await runOperator({ op, operands: narrow, opset: 25 })).toEqual([packed(expected)]);
  });
});

// The codes are exponents plus 127, and 255 is NaN.
test.each([
  ['up', 1, [127, 128, 128, 126, 0, 254]],
  ['down', 1, [127, 127, 127, 125, 0, 254]],
  ['nearest', 1, [127, 127, 128, 125, 0, 254]],
  ['nearest', 0, [127, 127, 128, 125, 255, 255]],
])('a cast to float8e8m0 rounds %s, with saturate %d', async (round_mode, saturate, expected) => {
  const operands = [vector('float32', [1, 1.49, 1.5, 0.3, 0, Infinity])];
  const attributes = { to: DTYPES.float8e8m0.onnx, round_mode, saturate };
  const [y] = await runOperator({ op: 'Cast', operands, attributes, opset: 24 });
  expect([...y.data]).toEqual(expected);
});
