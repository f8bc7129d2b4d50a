import { tensorType } from '../writer.ts';
import {
  constant,
  covering,
  fixed,
  floats,
  given,
  like,
  numbers,
  one,
  QUANTIZED,
  reals,
} from './case.ts';

const SHAPE = [2, 3, 7];
const ACTIVATIONS = [0, 1, 2, 3];

/** Each function's domain and range, and the quantized types that LiteRT has it for. */
const FUNCTIONS = {
  ABS: [
    [-1.5, 2],
    [0, 2],
    ['int8', 'int16'],
  ],
  CEIL: [[-3, 3]],
  COS: [[-9, 9]],
  ELU: [[-3, 2], [-1, 2], ['int8']],
  EXP: [
    [-2, 1],
    [0, 3],
    ['int8', 'int16'],
  ],
  FLOOR: [[-3, 3]],
  GELU: [
    [-3, 3],
    [-1, 3],
    ['uint8', 'int8'],
  ],
  HARD_SWISH: [
    [-4, 4],
    [-1, 4],
    ['uint8', 'int8'],
  ],
  LOG: [
    [0.5, 3],
    [-2, 2],
    ['int8', 'int16'],
  ],
  NEG: [[-2, 2]],
  RELU: [[-2, 2], [0, 2.5], QUANTIZED],
  RELU6: [[-2, 8], [0, 7], QUANTIZED],
  RELU_0_TO_1: [
    [-2, 2],
    [0, 1.5],
    ['uint8', 'int8'],
  ],
  RELU_N1_TO_1: [
    [-2, 2],
    [-1.5, 1.5],
    ['uint8', 'int8'],
  ],
  ROUND: [[-3, 3]],
  RSQRT: [[0.5, 3], [0, 2], ['int8']],
  SIGN: [[-2, 2]],
  SIN: [[-9, 9]],
  SQRT: [[0.1, 3], [0, 2], ['int8']],
  SQUARE: [[-2, 2]],
};

const functions = Object.entries(FUNCTIONS).flatMap(([op, [domain, range, types = []]]) => [
  one(op, [floats(SHAPE, domain)], 'float32'),
  ...types.map((dtype) =>
    // LiteRT interpolates in a table of 512 entries for int16.
    one(
      op,
      [reals(dtype, SHAPE, ...domain)],
      covering(dtype, ...range),
      {},
      {
        steps: dtype === 'int16' && /EXP|LOG/.test(op) ? 3 : 1,
      },
    ),
  ),
]);

const squashed = [
  ['LOGISTIC', { dtype: 'uint8', scale: 1 / 256 }],
  ['LOGISTIC', { dtype: 'int8', scale: 1 / 256, zeroPoint: -128 }],
  ['LOGISTIC', { dtype: 'int16', scale: 1 / 32768 }],
  ['LOGISTIC', { dtype: 'float32' }],
  ['TANH', { dtype: 'uint8', scale: 1 / 128, zeroPoint: 128 }],
  ['TANH', { dtype: 'int8', scale: 1 / 128 }],
  ['TANH', { dtype: 'int16', scale: 1 / 32768 }],
  ['TANH', { dtype: 'float32' }],
].map(([op, y]) =>
  one(op, [reals(y.dtype, SHAPE, -8, 8)], y, {}, { steps: y.dtype === 'int16' ? 4 : 1 }),
);

const pairs = Object.entries({ ADD: 'Add', SUB: 'Sub', MUL: 'Mul', DIV: 'Div' }).flatMap(
  ([op, table]) => {
    const fused = (fusedActivationFunction) => ({
      [table]: { fusedActivationFunction, ...(/ADD|SUB/.test(op) && { potScaleInt16: false }) },
    });
    const quantized = op === 'DIV' ? ['uint8'] : QUANTIZED;
    return [
      ...ACTIVATIONS.map((activation) =>
        one(op, [floats(SHAPE, [-9, 9]), floats([3, 1], [0.5, 2])], 'float32', fused(activation)),
      ),
      one(op, [numbers('int32', SHAPE), numbers('int32', [7], 1)], 'int32', fused(3)),
      ...(op === 'DIV'
        ? []
        : [one(op, [numbers('int64', SHAPE), numbers('int64', [])], 'int64', fused(0))]),
      ...quantized.flatMap((dtype) => [
        one(op, [reals(dtype, SHAPE), reals(dtype, SHAPE, 1, 3)], covering(dtype, -5, 6), fused(0)),
        one(
          op,
          [reals(dtype, SHAPE), constant(reals(dtype, [7], 1, 3))],
          covering(dtype, -5, 6),
          fused(2),
        ),
      ]),
    ];
  },
);

const COMPARISONS = ['EQUAL', 'NOT_EQUAL', 'LESS', 'LESS_EQUAL', 'GREATER', 'GREATER_EQUAL'];
const comparisons = COMPARISONS.flatMap((op) => [
  one(op, [given([1, 2, NaN, 4], 'float32'), given([[2], [NaN]], 'float32')], 'bool'),
  ...['int32', 'int64'].map((dtype) =>
    one(op, [numbers(dtype, SHAPE), numbers(dtype, [7])], 'bool'),
  ),
  ...['uint8', 'int8'].map((dtype) =>
    one(
      op,
      [
        { ...numbers(dtype, SHAPE), scale: 0.5, zeroPoint: 1 },
        { ...numbers(dtype, [7]), scale: 0.25 },
      ],
      'bool',
    ),
  ),
]);

const CAST_TYPES = [
  'float32',
  'float16',
  'float64',
  'int64',
  'int32',
  'uint32',
  'int16',
  'uint16',
  'int8',
  'uint8',
  'bool',
];
const casts = CAST_TYPES.flatMap((dtype) => [
  one('CAST', [floats([9], [0, 99])], dtype),
  one('CAST', [numbers(dtype, [9])], 'int32', { Cast: { outDataType: tensorType('int32') } }),
]);

const quantizations = [
  ...QUANTIZED.flatMap((dtype) => [
    one('QUANTIZE', [floats(SHAPE, [-3, 3])], covering(dtype, -1, 2)),
    one('DEQUANTIZE', [reals(dtype, SHAPE)], 'float32'),
    one('QUANTIZE', [reals(dtype, SHAPE)], covering('int8', -1, 3)),
  ]),
  one('QUANTIZE', [reals('int8', SHAPE)], covering('uint8', -1.5, 2)),
  one('QUANTIZE', [reals('int16', SHAPE)], { dtype: 'int32', scale: 1e-5 }),
  one(
    'QUANTIZE',
    [given([0.5, 1.5, 2.5, -0.5, -2.5], 'float32')],
    { dtype: 'int8', scale: 1 },
    {},
    { steps: 0 },
  ),
  one('QUANTIZE', [floats(SHAPE)], {
    dtype: 'int8',
    shape: SHAPE,
    scale: [0.1, 0.2, 0.01],
    zeroPoint: [1, 2, -3],
    axis: 1,
  }),
  one(
    'DEQUANTIZE',
    [{ ...numbers('int8', SHAPE), scale: [0.1, 0.2, 0.3], zeroPoint: [1, 2, -3], axis: 1 }],
    'float32',
  ),
  one(
    'DEQUANTIZE',
    [constant({ ...numbers('uint8', [4], 0, 255), dtype: 'int4', shape: [7], scale: 0.5 })],
    'float32',
  ),
  one('DEQUANTIZE', [constant(numbers('float16', SHAPE))], 'float32'),
  one('FAKE_QUANT', [floats(SHAPE)], 'float32', {
    FakeQuant: { min: -1.03, max: 1.5, numBits: 8 },
  }),
  one('FAKE_QUANT', [floats(SHAPE)], 'float32', { FakeQuant: { min: 0.1, max: 1, numBits: 4 } }),
];

const special = given([0, -0, 1, -1, Infinity, -Infinity, 0.3], 'float32');

export const ARITHMETIC = [
  ...functions,
  ...squashed,
  ...pairs,
  ...comparisons,
  ...casts,
  ...quantizations,
  ...['ABS', 'NEG', 'SIGN'].map((op) => one(op, [numbers('int32', SHAPE)], 'int32')),
  one('ROUND', [given([0.5, 1.5, 2.5, -2.5], 'float32')], 'float32'),
  one('GELU', [floats(SHAPE)], 'float32', { Gelu: { approximate: true } }),
  ...['float32', ...QUANTIZED].map((dtype) =>
    one('LEAKY_RELU', [reals(dtype, SHAPE)], covering(dtype, -1, 2.5), {
      LeakyRelu: { alpha: 0.3 },
    }),
  ),
  ...['float32', 'uint8', 'int8'].map((dtype) =>
    one(
      'PRELU',
      [reals(dtype, [1, 2, 3, 7]), constant(reals(dtype, [1, 1, 7], -1, 1))],
      covering(dtype),
    ),
  ),
  one(
    'PRELU',
    [reals('int16', [1, 2, 3, 7]), constant(reals('int8', [1, 1, 7], -1, 1))],
    covering('int16'),
    {},
    { kernels: 'builtin' },
  ),
  ...['float32', 'int32'].flatMap((dtype) => [
    one(
      'ADD_N',
      [0, 1, 2].map(() => numbers(dtype, SHAPE)),
      dtype,
    ),
    one('POW', [numbers(dtype, SHAPE, 1, 4), numbers(dtype, [7], 0, 3)], dtype),
    one('SQUARED_DIFFERENCE', [numbers(dtype, SHAPE), numbers(dtype, [7])], dtype),
  ]),
  one('SQUARED_DIFFERENCE', [reals('int8', SHAPE), reals('int8', [7])], covering('int8', 0, 13)),
  ...['float32', 'int32', 'int16', 'int8'].flatMap((dtype) =>
    ['FLOOR_DIV', 'FLOOR_MOD'].map((op) =>
      one(op, [numbers(dtype, SHAPE), given([1, 2, 3, -1, -2, -3, 5], dtype)], dtype),
    ),
  ),
  ...['float32', 'int32', 'int64', ...QUANTIZED].flatMap((dtype) =>
    ['MAXIMUM', 'MINIMUM'].map((op) => {
      const x = reals(dtype, SHAPE, -9, 9);
      return one(op, [x, reals(dtype, [7], -9, 9)], like(x), {}, { steps: 0 });
    }),
  ),
  one('ATAN2', [floats(SHAPE), floats(SHAPE)], 'float32'),
  one('ATAN2', [numbers('float64', SHAPE), numbers('float64', SHAPE)], 'float64'),
  one(
    'ATAN2',
    [
      given(
        [...special.data].flatMap((y) => Array(7).fill(y)),
        'float32',
      ),
      given(
        Array(7)
          .fill([...special.data])
          .flat(),
        'float32',
      ),
    ],
    'float32',
  ),
  ...['int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32'].flatMap((dtype) => [
    one('BITWISE_XOR', [numbers(dtype, SHAPE, -99, 99), numbers(dtype, [7])], dtype),
    one(
      'RIGHT_SHIFT',
      [numbers(dtype, SHAPE, -99, 99), given([0, 1, 2, 3, 7, 8, 40], dtype)],
      dtype,
    ),
  ]),
  ...['LOGICAL_AND', 'LOGICAL_OR'].map((op) =>
    one(op, [numbers('bool', SHAPE), numbers('bool', [7])], 'bool'),
  ),
  one('LOGICAL_NOT', [numbers('bool', SHAPE)], 'bool'),
  ...['float32', 'int8', 'int64', 'bool'].flatMap((dtype) => [
    one('SELECT', [numbers('bool', SHAPE), numbers(dtype, SHAPE), numbers(dtype, SHAPE)], dtype),
    one('SELECT', [fixed([1, 0], 'bool'), numbers(dtype, SHAPE), numbers(dtype, SHAPE)], dtype),
    one('SELECT_V2', [numbers('bool', [7]), numbers(dtype, [3, 1]), numbers(dtype, SHAPE)], dtype),
  ]),
];
