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
  random,
  reals,
} from './case.ts';

const SAME = 0;
const VALID = 1;

/** The types of the input and the weights, and whether each channel has its own scale. */
const SCHEMES = [
  ['float32', 'float32'],
  ['uint8', 'uint8'],
  ['int8', 'int8'],
  ['int8', 'int8', true],
  ['int16', 'int8', true],
  ['float32', 'int8'],
  ['float32', 'int8', true],
];

/** [x, weights, bias, y], where the output channels lie on `axis` of the weights. */
function layer([dtype, weightType, perChannel], xShape, weightShape, axis = 0) {
  const x = reals(dtype, xShape);
  const count = weightShape[axis];
  let weights = reals(weightType, weightShape, -0.4, 0.5);
  if (weightType === 'int8') {
    const scales = Array.from({ length: perChannel ? count : 1 }, () => random.float(0.002, 0.004));
    weights = { ...numbers('int8', weightShape, -127, 127), scale: scales, axis };
  }
  const scale = x.scale && [weights.scale].flat().map((each) => each * x.scale);
  const bias = scale
    ? { ...numbers(dtype === 'int16' ? 'int64' : 'int32', [count], -9000, 9000), scale }
    : floats([count]);
  return [x, constant(weights), constant(bias), covering(dtype, -6, 7)];
}

const WINDOWS = [
  { padding: SAME, strideW: 1, strideH: 1 },
  { padding: SAME, strideW: 2, strideH: 3, fusedActivationFunction: 3 },
  { padding: VALID, strideW: 1, strideH: 2, fusedActivationFunction: 1 },
];
const DILATED = { padding: SAME, strideW: 1, strideH: 1, dilationWFactor: 2, dilationHFactor: 3 };
const isHybrid = ([dtype, weightType]) => dtype === 'float32' && weightType === 'int8';

function weighted(op, [x, weights, bias, y], options, settings?) {
  return one(op, [x, weights, bias], y, options, settings);
}

const convolutions = SCHEMES.flatMap((scheme) => [
  ...[...WINDOWS, DILATED].flatMap((window) => [
    weighted('CONV_2D', layer(scheme, [2, 8, 9, 3], [5, 3, 2, 3]), { Conv2D: window }),
    ...(isHybrid(scheme) && !scheme[2] ? [] : [1, 2]).map((depthMultiplier) =>
      weighted(
        'DEPTHWISE_CONV_2D',
        layer(scheme, [2, 8, 9, 5], [1, 3, 3, 5 * depthMultiplier], 3),
        {
          DepthwiseConv2D: { ...window, depthMultiplier },
        },
      ),
    ),
  ]),
  ...(isHybrid(scheme)
    ? []
    : [weighted('CONV_2D', layer(scheme, [1, 4, 5, 6], [4, 3, 3, 3]), { Conv2D: WINDOWS[0] })]),
]);

const TRANSPOSED = [
  [{ padding: SAME, strideW: 2, strideH: 2 }, [2, 8, 10, 5]],
  [{ padding: SAME, strideW: 2, strideH: 3, fusedActivationFunction: 1 }, [2, 11, 9, 5]],
  [{ padding: VALID, strideW: 2, strideH: 1 }, [2, 6, 13, 5]],
];

const transposed = SCHEMES.filter((scheme) => !isHybrid(scheme) || scheme[2]).flatMap((scheme) =>
  TRANSPOSED.flatMap(([window, shape]) =>
    [fixed, given].map((list) => {
      const [x, weights, bias, y] = layer(scheme, [2, 4, 5, 3], [5, 3, 4, 3]);
      return one('TRANSPOSE_CONV', [list(shape), weights, x, bias], y, { TransposeConv: window });
    }),
  ),
);

const dense = SCHEMES.flatMap((scheme) =>
  [{}, { fusedActivationFunction: 1, keepNumDims: true }, { asymmetricQuantizeInputs: true }].map(
    (options) =>
      weighted(
        'FULLY_CONNECTED',
        layer(scheme, [2, 3, 19], [6, 19]),
        { FullyConnected: options },
        { kernels: isHybrid(scheme) ? 'builtin' : 'reference' },
      ),
  ),
);

const nibbles = (shape, scale) =>
  constant({
    ...numbers('uint8', [shape.reduce((a, b) => a * b) / 2], 0, 255),
    dtype: 'int4',
    shape,
    scale,
  });

const matrices = [false, true].flatMap((adjX) =>
  [false, true].flatMap((adjY) => {
    const x = adjX ? [2, 1, 5, 3] : [2, 1, 3, 5];
    const y = adjY ? [4, 6, 5] : [4, 5, 6];
    const options = { BatchMatMul: { adjX, adjY } };
    const weights = constant({ ...numbers('int8', y.slice(1), -127, 127), scale: 0.01 });
    return [
      ...['float32', 'int8', 'int16'].map((dtype) =>
        one(
          'BATCH_MATMUL',
          [reals(dtype, x), reals(dtype, y, -2, 2)],
          covering(dtype, -12, 12),
          options,
        ),
      ),
      ...[{}, { scale: 0.5 }].map((scaled) =>
        one(
          'BATCH_MATMUL',
          [x, y].map((shape) => ({ ...numbers('int8', shape, -128, 127), ...scaled })),
          'int32',
          options,
        ),
      ),
      one('BATCH_MATMUL', [floats(x), weights], 'float32', {
        BatchMatMul: { adjX, adjY, asymmetricQuantizeInputs: adjY },
      }),
    ];
  }),
);

const VOLUMES = [
  { padding: SAME, strideD: 2, strideW: 1, strideH: 3, fusedActivationFunction: 1 },
  { padding: VALID, strideD: 1, strideW: 1, strideH: 1, dilationDFactor: 2, dilationWFactor: 3 },
];

const pools = [...WINDOWS].flatMap((window) => {
  const options = { Pool2D: { ...window, filterWidth: 3, filterHeight: 2 } };
  return [
    one('L2_POOL_2D', [floats([2, 7, 8, 5])], 'float32', options),
    ...['float32', ...QUANTIZED].flatMap((dtype) => {
      const x = reals(dtype, [2, 7, 8, 5], -3, 8);
      return [
        one('AVERAGE_POOL_2D', [x], like(x), options),
        one('MAX_POOL_2D', [x], like(x), options, { steps: 0 }),
      ];
    }),
  ];
});

const resizes = [{}, { alignCorners: true }, { halfPixelCenters: true }].flatMap((options) =>
  [fixed([12, 14]), fixed([1, 25]), given([4, 3])].flatMap((size) =>
    ['float32', 'uint8', 'int8'].flatMap((dtype) => {
      const x = reals(dtype, [2, 6, 7, 3]);
      return [
        // For int8, LiteRT rounds each position to 10 bits.
        one(
          'RESIZE_BILINEAR',
          [x, size],
          like(x),
          { ResizeBilinear: options },
          { steps: dtype === 'int8' ? 2 : 1 },
        ),
        one(
          'RESIZE_NEAREST_NEIGHBOR',
          [x, size],
          like(x),
          { ResizeNearestNeighbor: options },
          { steps: 0 },
        ),
      ];
    }),
  ),
);

const byte = (shape, scale) => ({ ...numbers('uint8', shape, 0, 255), scale, zeroPoint: 128 });
const shuffled = one(
  'FULLY_CONNECTED',
  [
    byte([4, 32], 1 / 128),
    constant(byte([8, 32], 1 / 256)),
    constant({ ...numbers('int32', [8], -999, 999), scale: 2 ** -15 }),
  ],
  [
    { dtype: 'int16', scale: 2 ** -11 },
    { dtype: 'uint8', shape: [4, 32] },
  ],
  { FullyConnected: { weightsFormat: 1 } },
);
// The second result is LiteRT's scratch space.
shuffled.model.outputs = ['y0'];

export const PRODUCTS = [
  shuffled,
  ...convolutions,
  ...transposed,
  ...dense,
  ...matrices,
  ...pools,
  ...resizes,
  one('CONV_2D', [floats([1, 5, 5, 2]), floats([3, 2, 2, 2]), floats([3])], 'float32', {
    Conv2D: WINDOWS[1],
  }),
  one(
    'CONV_2D',
    [
      reals('int8', [1, 5, 5, 2]),
      nibbles([4, 2, 2, 2], [0.1, 0.05, 0.02, 0.1]),
      constant({
        ...numbers('int32', [4]),
        scale: [0.1, 0.05, 0.02, 0.1].map((scale) => (scale * 3.5) / 255),
      }),
    ],
    covering('int8', -5, 5),
    { Conv2D: WINDOWS[0] },
  ),
  one('FULLY_CONNECTED', [floats([2, 3, 4]), floats([5, 12]), null], 'float32'),
  one(
    'FULLY_CONNECTED',
    [reals('int8', [3, 8]), nibbles([5, 8], 0.1), null],
    covering('int8', -5, 5),
  ),
  ...VOLUMES.map((Conv3D) =>
    one(
      'CONV_3D',
      [floats([2, 5, 6, 7, 2]), constant(floats([2, 3, 2, 2, 4])), constant(floats([4]))],
      'float32',
      { Conv3D },
    ),
  ),
  ...[
    [2, 6, 11, 5, 4],
    [2, 5, 6, 8, 4],
  ].map((shape, i) =>
    one(
      'CONV_3D_TRANSPOSE',
      [
        fixed(shape),
        constant(floats([2, 3, 2, 4, 2])),
        floats([2, 3, 4, 5, 2]),
        constant(floats([4])),
      ],
      'float32',
      { Conv3D: VOLUMES[i] },
    ),
  ),
  // The reference kernel leaves the window's last channel out.
  one(
    'LOCAL_RESPONSE_NORMALIZATION',
    [floats([2, 2, 3, 9])],
    'float32',
    {
      LocalResponseNormalization: { radius: 2, bias: 1.5, alpha: 0.7, beta: 0.6 },
    },
    { kernels: 'builtin' },
  ),
  ...[1, 2].map((padding) =>
    one(
      'Convolution2DTransposeBias',
      [floats([1, 4, 6, 3]), constant(floats([5, 2, 2, 3])), constant(floats([5]))],
      { dtype: 'float32', shape: [1, 8, 12, 5] },
      { custom: Int32Array.of(padding, 2, 2) },
      { kernels: 'xnnpack' },
    ),
  ),
  ...['float32', 'int32'].flatMap((dtype) =>
    [1, 2, 3, 4].map((reduceFunction) =>
      one(
        'REDUCE_WINDOW',
        [
          numbers(dtype, [7, 9], -3, 3),
          fixed(2, dtype),
          fixed([2, 3], 'int64'),
          fixed([2, 1], 'int64'),
          fixed([1, 2], 'int64'),
        ],
        dtype,
        { ReduceWindow: { reduceFunction } },
      ),
    ),
  ),
];
