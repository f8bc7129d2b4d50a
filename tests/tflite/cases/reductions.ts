import { operator, tensorType } from '../writer.ts';
import {
  constant,
  covering,
  fixed,
  floats,
  given,
  graph,
  like,
  numbers,
  one,
  reals,
} from './case.ts';

const AXES = [
  [fixed([1, 2]), true],
  [fixed([-1, 0, 0]), false],
  [fixed(1), false],
  [fixed([]), false],
  [given([2]), false],
];

const reductions = AXES.flatMap(([axes, keepDims]) => {
  const reduce = (op, x, y, settings?) =>
    one(op, [x, axes], y, { Reducer: { keepDims } }, settings);
  const shape = [2, 3, 4, 2];
  return [
    ...['MEAN', 'SUM', 'REDUCE_PROD', 'REDUCE_MAX', 'REDUCE_MIN'].flatMap((op) =>
      ['float32', 'int32', 'int64'].map((dtype) => reduce(op, numbers(dtype, shape, -2, 3), dtype)),
    ),
    ...['REDUCE_ANY', 'REDUCE_ALL'].map((op) => reduce(op, numbers('bool', shape), 'bool')),
    ...(axes.data.length === 0 ? [] : ['uint8', 'int8', 'int16']).flatMap((dtype) => {
      const x = reals(dtype, shape);
      return [
        reduce('MEAN', x, covering(dtype, -2, 3)),
        reduce('SUM', x, covering(dtype, -15, 20)),
        reduce('REDUCE_MAX', x, like(x), { steps: 0 }),
      ];
    }),
  ];
});

const extremes = Object.entries({ ARG_MAX: 'ArgMax', ARG_MIN: 'ArgMin' }).flatMap(([op, table]) =>
  ['float32', 'int8', 'uint8', 'int32', 'bool'].flatMap((dtype) =>
    [
      [fixed([1]), 'int32'],
      [fixed(-1, 'int64'), 'int64'],
      [given([-2]), 'int32'],
    ].map(([axis, type]) =>
      one(op, [numbers(dtype, [2, 5, 3]), axis], type, {
        [table]: { outputType: tensorType(type) },
      }),
    ),
  ),
);

const normalizations = [
  ...[1, 0.4].flatMap((beta) =>
    [
      { dtype: 'float32' },
      { dtype: 'uint8', scale: 1 / 256 },
      { dtype: 'int8', scale: 1 / 256, zeroPoint: -128 },
    ].map((y) => one('SOFTMAX', [reals(y.dtype, [2, 3, 7], -4, 5)], y, { Softmax: { beta } })),
  ),
  // LiteRT interpolates in tables for int16.
  one(
    'SOFTMAX',
    [reals('int16', [3, 7], -4, 4)],
    { dtype: 'int16', scale: 1 / 32768 },
    { Softmax: { beta: 1 } },
    { steps: 8 },
  ),
  ...[
    { dtype: 'float32' },
    { dtype: 'uint8', scale: 1 / 16, zeroPoint: 255 },
    { dtype: 'int8', scale: 1 / 16, zeroPoint: 127 },
  ].map((y) => one('LOG_SOFTMAX', [reals(y.dtype, [3, 7], -4, 5)], y)),
  ...[
    { dtype: 'float32' },
    { dtype: 'uint8', scale: 1 / 128, zeroPoint: 128 },
    { dtype: 'int8', scale: 1 / 128 },
  ].map((y) => one('L2_NORMALIZATION', [reals(y.dtype, [2, 3, 7])], y, { L2Norm: {} })),
  one('L2_NORMALIZATION', [given([0, 1e-8], 'float32')], 'float32', { L2Norm: {} }),
];

/** Complex tensors cannot be passed in or out, so each case ends in their parts. */
function spectrum(name, shape, lengths, steps = []) {
  const last = steps.at(-1)?.outputs[0] ?? 'z';
  const complex = { dtype: 'complex64' };
  const real = { dtype: 'float32' };
  return graph(
    `RFFT2D ${name}`,
    {
      tensors: {
        x: floats(shape),
        lengths: fixed(lengths),
        flat: fixed([-1]),
        gain: floats([]),
        z: complex,
        w: complex,
        v: complex,
        re: real,
        im: real,
        abs: real,
        cast: real,
      },
      operators: [
        operator('RFFT2D', ['x', 'lengths'], ['z']),
        ...steps,
        operator('REAL', [last], ['re']),
        operator('IMAG', [last], ['im']),
        operator('COMPLEX_ABS', [last], ['abs']),
        operator('CAST', [last], ['cast']),
      ],
      outputs: ['re', 'im', 'abs', 'cast'],
    },
    { atol: 1e-4 },
  );
}

const table = (dtype, parameters = {}) =>
  constant({ ...numbers(dtype, [5, 2, 3], -99, 99), ...parameters });

const lookups = [
  one('EMBEDDING_LOOKUP', [given([3, 0, 3]), table('float32')], 'float32'),
  one('EMBEDDING_LOOKUP', [given([3, 0]), table('int8', { scale: 0.1 })], 'float32'),
  one(
    'EMBEDDING_LOOKUP',
    [given([3, 0]), table('uint8', { scale: 0.1, data: numbers('uint8', [30], 0, 255).data })],
    'float32',
  ),
  one('EMBEDDING_LOOKUP', [given([4, 1]), table('int8', { scale: [1, 2, 3, 4, 5] })], 'float32'),
  one(
    'EMBEDDING_LOOKUP',
    [given([4, 1]), table('int8', { scale: 0.1 })],
    { dtype: 'int8', scale: 0.1 },
    {},
    { steps: 0 },
  ),
  ...[0, 1, 2].map((combiner) =>
    one(
      'EMBEDDING_LOOKUP_SPARSE',
      [
        given([1, 3, 0]),
        given([
          [0, 0],
          [2, 0],
          [2, 1],
        ]),
        given([3, 2]),
        floats([3], [1, 2]),
        table('float32'),
      ],
      'float32',
      { EmbeddingLookupSparse: { combiner } },
    ),
  ),
  one(
    'HASHTABLE_LOOKUP',
    [given([7, -2, 5, 90]), fixed([-2, 0, 7, 11, 90]), table('float32')],
    ['float32', 'uint8'],
  ),
  ...[1, 2].flatMap((type) =>
    [
      ['int16', 1],
      ['int32', 1],
      ['int32', 3],
      ['float32', 5],
      ['int32', 12],
    ].map(([dtype, width]) =>
      one(
        'LSH_PROJECTION',
        [
          constant(floats([4, 5])),
          numbers(dtype, [6, width], -999, 999),
          ...(type === 1 ? [floats([6])] : []),
        ],
        'int32',
        { LSHProjection: { type } },
      ),
    ),
  ),
];

/** Boxes that overlap each other a good deal. */
function boxes(count) {
  const corners = floats([count, 4], [0, 1]);
  return { ...corners, data: corners.data.map((x, i) => (i % 4 < 2 ? x : x + 1)) };
}

const suppressions = [fixed(6), given(40)].flatMap((most) => {
  const operands = [
    boxes(30),
    floats([30], [0, 1]),
    most,
    fixed(0.4, 'float32'),
    fixed(0.3, 'float32'),
  ];
  return [
    one('NON_MAX_SUPPRESSION_V4', operands, ['int32', 'int32']),
    ...[0, 0.5].map((sigma) =>
      one(
        'NON_MAX_SUPPRESSION_V5',
        [...operands, fixed(sigma, 'float32')],
        ['int32', 'float32', 'int32'],
      ),
    ),
  ];
});

const detections = [
  { max_detections: 5 },
  { max_detections: 3, max_classes_per_detection: 2 },
  { max_detections: 4, num_classes: 4, _output_quantized: true },
  { max_detections: 8, use_regular_nms: true, detections_per_class: 3 },
  { max_detections: 99, use_regular_nms: true, nms_score_threshold: 0.9 },
].flatMap((options) =>
  ['float32', 'uint8'].map((dtype) => {
    const custom = {
      max_classes_per_detection: 1,
      num_classes: 3,
      nms_score_threshold: 0.2,
      nms_iou_threshold: 0.4,
      y_scale: 10,
      x_scale: 9.5,
      h_scale: 5,
      w_scale: 4.5,
      ...options,
    };
    const operands = [
      reals(dtype, [1, 30, 6]),
      reals(dtype, [1, 30, 4], 0, 1),
      constant(reals(dtype, [30, 4], 0.2, 1)),
    ];
    return one('TFLite_Detection_PostProcess', operands, Array(4).fill('float32'), { custom });
  }),
);

export const REDUCTIONS = [
  ...reductions,
  ...extremes,
  ...normalizations,
  ...lookups,
  ...suppressions,
  ...detections,
  one('REDUCE_PROD', [reals('int8', [3, 2]), fixed([1])], covering('int8', -4, 4), { Reducer: {} }),
  ...['float32', 'int32', 'int64'].flatMap((dtype) => [
    ...[{}, { exclusive: true }, { reverse: true }].map((Cumsum) =>
      one('CUMSUM', [numbers(dtype, [2, 5, 3]), given(-2)], dtype, { Cumsum }),
    ),
    one('BUCKETIZE', [given([-5, 0, 1, 2, 10, 11], dtype)], 'int32', {
      Bucketize: { boundaries: [0, 1.5, 10] },
    }),
  ]),
  ...['float32', 'uint8', 'int8', 'int32', 'int64'].flatMap((dtype) => [
    one('TOPK_V2', [numbers(dtype, [2, 20]), fixed(4)], [dtype, 'int32']),
    one('TOPK_V2', [numbers(dtype, [9]), given(9)], [dtype, 'int16']),
  ]),
  spectrum('of a batch', [2, 4, 8], [4, 8]),
  spectrum('that cuts and pads', [5, 6], [4, 16]),
  spectrum('then RESHAPE', [3, 1, 8], [1, 8], [operator('RESHAPE', ['z', 'flat'], ['w'])]),
  spectrum('then MUL', [2, 8], [2, 8], [operator('MUL', ['z', 'z'], ['w'], { Mul: {} })]),
  spectrum(
    'times a real number',
    [2, 8],
    [2, 8],
    [operator('CAST', ['gain'], ['v']), operator('MUL', ['z', 'v'], ['w'], { Mul: {} })],
  ),
];
