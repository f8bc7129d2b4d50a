// One operator a case, on shapes that no kernel was tuned for. Each comes small and large.
import type { SeededType } from '../../scripts/models/inputs.ts';

export interface Operand {
  shape: number[];
  dtype?: SeededType;
  range?: [number, number];
  values?: number[];
  constant?: boolean;
}

export interface Case {
  name: string;
  op: string;
  /** null leaves an operand out. */
  operands: (Operand | null)[];
  attributes?: Record<string, unknown>;
  outputs?: number;
}

const x = (...shape: number[]): Operand => ({ shape });
const w = (...shape: number[]): Operand => ({ shape, constant: true, range: [-0.1, 0.1] });
const positive = (...shape: number[]): Operand => ({ shape, range: [0.5, 2] });
const typed = (dtype: SeededType, high: number, ...shape: number[]): Operand => ({
  shape,
  dtype,
  range: [0, high],
});
const ints = (...values: number[]): Operand => ({
  shape: [values.length],
  dtype: 'int64',
  values,
  constant: true,
});
const int = (value: number): Operand => ({ ...ints(value), shape: [] });
const floats = (...values: number[]): Operand => ({
  shape: [values.length],
  values,
  constant: true,
});

function one(
  op: string,
  name: string,
  operands: Case['operands'],
  attributes = {},
  outputs = 1,
): Case {
  return { name: `${op} ${name}`.trim(), op, operands, attributes, outputs };
}

/** `n` scales an image's side. */
function windows(n: number): Case[] {
  const same = { auto_pad: 'SAME_UPPER' };
  const pool = { kernel_shape: [3, 3], strides: [2, 2] };
  return [
    one('Conv', '1×1, odd channels', [x(2, 37, n, n), w(53, 37, 1, 1), w(53)]),
    one('Conv', '1×1 to one channel', [x(1, 37, n, n), w(1, 37, 1, 1)]),
    one('Conv', '3×3, odd channels', [x(1, 19, n, n), w(29, 19, 3, 3)], same),
    one('Conv', '3×3, stride 2', [x(1, 33, n, n), w(47, 33, 3, 3)], { strides: [2, 2] }),
    one('Conv', '3×3, one channel', [x(1, 1, 4 * n, 4 * n), w(1, 1, 3, 3)], same),
    one('Conv', '3×3 to three channels', [x(1, 32, n, n), w(3, 32, 3, 3)], same),
    one('Conv', '7×7 on RGB', [x(1, 3, 2 * n, 2 * n), w(30, 3, 7, 7)], {
      ...same,
      strides: [2, 2],
    }),
    one('Conv', 'dilated', [x(1, 22, n, n), w(26, 22, 3, 3)], {
      dilations: [3, 3],
      pads: [3, 3, 3, 3],
    }),
    one('Conv', 'groups of 4', [x(1, 64, n, n), w(64, 4, 3, 3)], { ...same, group: 16 }),
    one('Conv', 'depthwise 3×3', [x(1, 45, n, n), w(45, 1, 3, 3)], { ...same, group: 45 }),
    one('Conv', 'depthwise 9×9', [x(1, 45, n, n), w(45, 1, 9, 9)], { ...same, group: 45 }),
    one('Conv', 'depthwise, dilated', [x(1, 45, n, n), w(45, 1, 3, 3)], {
      dilations: [2, 2],
      group: 45,
    }),
    one('Conv', 'depthwise, multiplier 2', [x(1, 24, n, n), w(48, 1, 3, 3)], {
      ...same,
      group: 24,
    }),
    one('Conv', '1-D', [x(1, 41, n * n), w(57, 41, 5)], same),
    one('Conv', '1-D depthwise', [x(1, 72, n * n), w(72, 1, 31)], { ...same, group: 72 }),
    one('Conv', '3-D', [x(1, 9, 7, n, n), w(11, 9, 3, 3, 3)], same),
    one('Conv', 'weights as input', [x(1, 19, n, n), x(29, 19, 3, 3)], same),
    one('ConvTranspose', '4×4, stride 2', [x(1, 27, n, n), w(27, 13, 4, 4)], { strides: [2, 2] }),
    one('ConvTranspose', '1-D, stride 8', [x(1, 70, n * 8), w(70, 35, 16)], { strides: [8] }),
    one('ConvTranspose', 'depthwise', [x(1, 27, n, n), w(27, 1, 4, 4)], {
      strides: [2, 2],
      group: 27,
    }),
    one('MaxPool', '', [x(1, 35, n, n)], pool),
    one('AveragePool', '', [x(1, 35, n, n)], pool),
    one('MaxPool', '1-D', [x(3, 35, n * n)], { kernel_shape: [4], strides: [4] }),
    one('GlobalAveragePool', '', [x(1, 75, n, n)]),
    ...['nearest', 'linear', 'cubic'].flatMap((mode) => [
      one('Resize', `${mode}, up`, [x(1, 13, n, n), null, floats(1, 1, 2.5, 2.5)], { mode }),
      one('Resize', `${mode}, down`, [x(1, 3, 6 * n, 6 * n), null, floats(1, 1, 0.25, 0.25)], {
        mode,
      }),
    ]),
    one('GridSample', '', [x(1, 13, n, n), x(1, n, n, 2)]),
    one('BatchNormalization', '', [
      x(2, 35, n, n),
      w(35),
      w(35),
      w(35),
      { ...positive(35), constant: true },
    ]),
    one('InstanceNormalization', '', [x(2, 35, n, n), w(35), w(35)]),
    one('DepthToSpace', '', [x(1, 36, n, n)], { blocksize: 3 }),
    one('Pad', 'reflect', [x(1, 35, n, n), ints(0, 0, 2, 3, 0, 0, 3, 2)], { mode: 'reflect' }),
  ];
}

function products(n: number): Case[] {
  const recurrent = (op: string, gates: number, batch: number) =>
    one(op, `batch ${batch}`, [x(n, batch, 41), w(1, gates * 90, 41), w(1, gates * 90, 90)], {
      hidden_size: 90,
    });
  return [
    one('MatMul', 'odd sizes', [x(3 * n, 7 * n), w(7 * n, 5 * n + 1)]),
    one('MatMul', 'two inputs', [x(3 * n, 7 * n), x(7 * n, 5 * n + 1)]),
    one('MatMul', 'one row', [x(1, 15 * n), w(15 * n, 17 * n)]),
    one('MatMul', 'two rows', [x(2, 15 * n), w(15 * n, 17 * n)]),
    one('MatMul', 'one row, two inputs', [x(1, 15 * n), x(15 * n, 17 * n)]),
    one('MatMul', 'by a vector', [x(15 * n, 17 * n), x(17 * n)]),
    one('MatMul', 'many tiny', [x(n * n, 3, 3), x(n * n, 3, 3)]),
    one('MatMul', 'batched', [x(2, 5, n, 33), x(2, 5, 33, n)]),
    one('Gemm', 'transposed', [x(3 * n, 2 * n), x(5 * n, 3 * n)], { transA: 1, transB: 1 }),
    one('Gemm', 'one row, transposed input', [x(1, 15 * n), x(17 * n, 15 * n)], { transB: 1 }),
    one('Einsum', '', [x(3, n, 5, 24), x(3, n, 5, 24)], { equation: 'bqhd,bkhd->bhqk' }),
    recurrent('LSTM', 4, 1),
    recurrent('LSTM', 4, 9),
    recurrent('GRU', 3, 1),
    one('DFT', 'power of two', [x(n, 512, 1)]),
    one('DFT', 'of 400', [x(n, 400, 1)]),
  ];
}

function elementwise(n: number): Case[] {
  const shape = [3, 13, n, n];
  const unary =
    'Relu Sigmoid Tanh Erf Exp Log Sqrt Sin Cos Softplus Elu Selu Mish Sign Atan Softsign';
  return [
    ...unary
      .split(' ')
      .map((op) => one(op, '', [op === 'Log' || op === 'Sqrt' ? positive(...shape) : x(...shape)])),
    ...['Add', 'Div', 'Pow', 'Max', 'Less'].map((op) =>
      one(op, '', [positive(...shape), positive(...shape)]),
    ),
    one('Mul', 'by channel', [x(...shape), x(13, 1, 1)]),
    one('Mul', 'by three', [x(13, n, n, 3), x(3)]),
    one('Mul', 'rows of three', [x(13, n, n, 3), x(13, n, n, 1)]),
    one('Add', 'outer', [x(6 * n, 1), x(1, 6 * n)]),
    one('Add', 'int64', [typed('int64', 99, ...shape), typed('int64', 99, ...shape)]),
    one('Mul', 'float64', [typed('float64', 1, ...shape), typed('float64', 1, ...shape)]),
    one('Equal', 'int64', [typed('int64', 3, ...shape), typed('int64', 3, n)]),
    one('And', '', [typed('bool', 1, ...shape), typed('bool', 1, ...shape)]),
    one('Not', '', [typed('bool', 1, ...shape)]),
    one('Where', '', [typed('bool', 1, ...shape), x(...shape), x(n)]),
    one('Cast', 'from uint8', [typed('uint8', 255, ...shape)], { to: 1 }),
    one('Cast', 'to int64', [x(...shape)], { to: 7 }),
  ];
}

function alongAxes(n: number): Case[] {
  const shape = [n + 2, 29, n];
  const indices = (axis: number) => typed('int64', (shape[axis] as number) - 1, ...shape);
  return [0, 1, 2].flatMap((axis) => [
    one('ReduceSum', `axis ${axis}`, [x(...shape), ints(axis)]),
    one('ReduceMax', `axis ${axis}`, [x(...shape), ints(axis)]),
    one('ReduceL2', `axis ${axis}`, [x(...shape), ints(axis)]),
    one('ArgMax', `axis ${axis}`, [x(...shape)], { axis }),
    one('Softmax', `axis ${axis}`, [x(...shape)], { axis }),
    one('LogSoftmax', `axis ${axis}`, [x(...shape)], { axis }),
    one('CumSum', `axis ${axis}`, [x(...shape), int(axis)]),
    one('TopK', `axis ${axis}`, [x(...shape), ints(5)], { axis }, 2),
    one('Concat', `axis ${axis}`, [x(...shape), x(...shape)], { axis }),
    one('Slice', `axis ${axis}`, [x(...shape), ints(1), ints(999), ints(axis), ints(2)]),
    one('Gather', `axis ${axis}`, [x(...shape), { ...indices(axis), shape: [n] }], { axis }),
    one('GatherElements', `axis ${axis}`, [x(...shape), indices(axis)], { axis }),
    one('ScatterElements', `axis ${axis}`, [x(...shape), indices(axis), x(...shape)], {
      axis,
      reduction: 'add',
    }),
  ]);
}

function movement(n: number): Case[] {
  const orders = [
    [0, 2, 1],
    [1, 0, 2],
    [1, 2, 0],
    [2, 0, 1],
    [2, 1, 0],
  ];
  return [
    ...orders.map((perm) => one('Transpose', perm.join(''), [x(n + 2, 29, n)], { perm })),
    one('Transpose', 'RGB to planes', [typed('uint8', 255, 4 * n, 4 * n, 3)], { perm: [2, 0, 1] }),
    one('Expand', '', [x(n, 1, n), ints(n, 29, n)]),
    one('Tile', '', [x(n, n), ints(5, 3)]),
    one('Trilu', '', [x(6 * n, 6 * n)]),
    one('NonZero', '', [typed('bool', 1, 5, n, n)]),
    one('GatherND', '', [x(n, n, 7), typed('int64', n - 1, n * n, 2)]),
    one('LayerNormalization', '', [x(5, n, 3 * n), w(3 * n), w(3 * n)]),
    one('ReduceSum', 'of all', [x(29, n, n)]),
    one('ReduceSum', 'int64', [typed('int64', 9, 29, n, n), ints(2)]),
    one('TopK', 'one long row', [x(29 * n * n), ints(50)], {}, 2),
  ];
}

function selections(n: number): Case[] {
  const number = (value: number): Operand => ({ shape: [], values: [value], constant: true });
  const rows = (shape: number[], size: number): Operand => ({
    shape,
    dtype: 'int64',
    range: [0, size - 1],
  });
  const boxes: Operand = { shape: [n, 4], range: [0, n / 2] };
  const image = x(1, 35, n, n);
  return [
    one('TopK', 'many of a row', [x(29 * n * n), ints(5 * n)], {}, 2),
    one('TopK', 'a whole row', [x(n * n), ints(n * n)], {}, 2),
    one('Unique', '', [rows([n * n], 99)], {}, 4),
    one('GatherND', '', [x(n, n, 35), rows([n * n, 2], n)]),
    one('ScatterND', '', [x(n, n, 35), rows([n * n, 2], n), x(n * n, 35)], { reduction: 'add' }),
    one('NonMaxSuppression', '', [
      x(1, n * n, 4),
      x(1, 9, n * n),
      ints(99),
      number(0.5),
      number(0),
    ]),
    one('DFT', 'of 256', [x(n, 256, 2)]),
    one('DFT', 'of a prime', [x(n, 257, 1)], { onesided: 1 }),
    one('STFT', '', [x(1, 160 * n, 1), int(160), w(400)]),
    one('Det', '', [x(9, n, n)]),
    one('GridSample', 'nearest', [x(1, 3, n, n), x(1, n, n, 2)], { mode: 'nearest' }),
    one('GridSample', 'cubic', [x(1, 3, n, n), x(1, n, n, 2)], { mode: 'bicubic' }),
    one('RoiAlign', '', [image, boxes, rows([n], 1)], {
      output_height: 7,
      output_width: 7,
      sampling_ratio: 2,
    }),
    one('Col2Im', '', [x(1, 90, n * n), ints(n + 2, n + 2), ints(3, 3)]),
  ];
}

export const cases: Case[] = Object.entries({ small: 9, large: 61 }).flatMap(([size, n]) =>
  [windows, products, elementwise, alongAxes, movement, selections]
    .flatMap((family) => family(n))
    .map((each) => ({ ...each, name: `${each.name} (${size})` })),
);
