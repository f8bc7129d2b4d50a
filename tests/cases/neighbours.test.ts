// Variations on each case, under its name. Expected values are calculated here from the
// specification, or else come from ONNX Runtime.
import { load } from 'siskin';
import { outputsDifference } from '../support/compare.ts';
import { CONFIGURATIONS } from '../support/engines.ts';
import { float, node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { DTYPES, elementCount, scalar, tensor, vector } from '../support/tensors.ts';

const random = new Random(5);
const data = (...shape) => random.tensor('float32', shape);
const positive = (...shape) => random.tensor('float32', shape, [0.5, 2]);
const floats = (...values) => vector('float32', values);
const ints = (...values) => vector('int64', values);
const filled = (dtype, shape, value) =>
  tensor(dtype, shape, Array(elementCount(shape)).fill(value));
const [HIGHEST, LOWEST] = [2n ** 63n - 1n, -(2n ** 63n)];

/** Each step, `[operator, further operands, attributes]`, takes the result of the one before it. */
function chain(x, steps, expected = undefined, opset = 20) {
  const initializers = {};
  const nodes = steps.map(([op, operands = [], attributes = {}], i) => {
    const names = operands.map((operand, j) => {
      if (operand) initializers[`c${i}_${j}`] = operand;
      return operand ? `c${i}_${j}` : '';
    });
    const output = i === steps.length - 1 ? 'y' : `v${i + 1}`;
    return node(op, [i === 0 ? 'x' : `v${i}`, ...names], output, attributes);
  });
  return { opset, initializers, nodes, given: { x }, expected: expected && { y: expected } };
}

const alsoGiving = (name, graph) => ({ ...graph, results: ['y', name] });
const cast = (dtype) => ['Cast', [], { to: DTYPES[dtype].onnx }];
const huge = floats(-3e38, -200, 200, 3e38);
const norm = ['BatchNormalization', [data(3), data(3), data(3), positive(3)]];
const ceilWindow = { kernel_shape: [3, 2], strides: [2, 3], pads: [1, 0, 0, 1], ceil_mode: 1 };
const shifted = (dtype, mean, spread, shape) =>
  tensor(
    dtype,
    shape,
    [-1, 1, -1, 1].map((sign) => mean + sign * spread),
  );
const signs = (dtype, shape) => shifted(dtype, 0, 1, shape);
const unscaled = (dtype, size) => [filled(dtype, [size], 1), filled(dtype, [size], 0)];

function normalizations(dtype, mean, spread) {
  const run = (shape, step) =>
    chain(shifted(dtype, mean, spread, shape), [step], signs(dtype, shape), 21);
  return [
    run([1, 1, 4], ['InstanceNormalization', unscaled(dtype, 1)]),
    run([1, 2, 2], ['GroupNormalization', unscaled(dtype, 2), { num_groups: 1 }]),
    run([1, 1, 2, 2], ['MeanVarianceNormalization']),
  ];
}

const doubling = {
  inputs: { trip: ['int64', []], go: ['bool', []], v: ['float32', [3]] },
  nodes: [
    node('Add', ['v', 'v'], 'next'),
    node('Neg', ['v'], 'each'),
    node('Identity', ['go'], 'on'),
  ],
  outputs: { on: ['bool', []], next: ['float32', [3]], each: ['float32', [3]] },
};
const branchOf = (op, name) => ({
  nodes: [node(op, ['outer'], name)],
  outputs: { [name]: 'float32' },
});
const readingOuter = {
  inputs: { trip: ['int64', []], go: ['bool', []], v: 'float32' },
  nodes: [
    node('If', ['go'], 'picked', {
      then_branch: branchOf('Abs', 'a'),
      else_branch: branchOf('Neg', 'b'),
    }),
    node('Add', ['v', 'picked'], 'next'),
    node('Identity', ['go'], 'on'),
  ],
  outputs: { on: 'bool', next: 'float32' },
};

const NEIGHBOURS = {
  'activations-large-inputs': [
    chain(huge, [['Mish']], floats(0, 0, 200, 3e38)),
    chain(huge, [['Swish']], floats(0, 0, 200, 3e38), 24),
    chain(huge, [['Elu']], floats(-1, -1, 200, 3e38)),
    chain(huge, [['HardSwish']], floats(0, 0, 200, 3e38)),
    chain(huge, [['Erf']], floats(-1, -1, 1, 1)),
    chain(huge, [['Softsign']], floats(-1, -200 / 201, 200 / 201, 1)),
    chain(huge, [['ReduceLogSumExp']], floats(3e38)),
  ],
  'average-pool-ceil-divisor': [0, 1].map((count_include_pad) =>
    chain(data(1, 5, 7, 7), [['AveragePool', [], { ...ceilWindow, count_include_pad }]]),
  ),
  'batch-norm-conv-second-consumer': [
    alsoGiving('v1', chain(data(1, 2, 4, 4), [['ConvTranspose', [data(2, 3, 2, 2)]], norm])),
    alsoGiving('v1', chain(data(4, 2), [['Gemm', [data(2, 3), data(3)]], norm])),
    alsoGiving('v2', chain(data(1, 2, 4), [['Conv', [data(3, 2, 2)]], norm, ['Relu']])),
  ],
  'cast-pairs-are-lossy': [
    chain(floats(1 + 2 ** -9), [cast('bfloat16'), cast('float32')], floats(1)),
    chain(floats(0.5, 0, -3), [cast('bool'), cast('float32')], floats(1, 0, 1)),
    chain(ints(2 ** 24 + 1), [cast('float32'), cast('int64')], ints(2 ** 24)),
    chain(ints(-1), [cast('uint32'), cast('int64')], ints(2 ** 32 - 1)),
    chain(vector('int8', [-1]), [cast('uint8'), cast('int64')], ints(255)),
  ],
  'conv-transpose-output-padding': [
    chain(data(1, 4, 5), [
      ['ConvTranspose', [data(4, 1, 2), data(4)], { group: 4, strides: [3], output_padding: [2] }],
    ]),
    chain(data(1, 2, 2, 3, 2), [
      [
        'ConvTranspose',
        [data(2, 3, 2, 3, 1), data(3)],
        { strides: [2, 2, 2], pads: [0, 1, 0, 1, 1, 0], output_padding: [1, 1, 1] },
      ],
    ]),
  ],
  'depthwise-thin-kernel-same': ['SAME_UPPER', 'SAME_LOWER'].flatMap((auto_pad) => [
    chain(data(1, 5, 7, 6), [
      ['Conv', [data(10, 1, 4, 1)], { group: 5, strides: [3, 2], auto_pad }],
    ]),
    chain(data(1, 5, 7, 6), [['MaxPool', [], { kernel_shape: [2, 5], strides: [2, 2], auto_pad }]]),
  ]),
  'empty-key-value-cache': [
    chain(
      data(2, 0),
      [
        ['MatMul', [data(0, 3)]],
        ['Add', [floats(1)]],
      ],
      filled('float32', [2, 3], 1),
    ),
    chain(
      data(2, 0, 3),
      [['CumSum', [scalar('int64', 1)]], ['Softmax'], ['Transpose']],
      data(3, 0, 2),
    ),
    chain(data(2, 0), [['ReduceSum', [ints(1)]]], filled('float32', [2, 1], 0)),
  ],
  'float16-layer-norm-overflow': [
    ...normalizations('float16', 0, 1000),
    chain(
      shifted('float16', 0, 1000, [4]),
      [['RMSNormalization', [filled('float16', [4], 1)]]],
      signs('float16', [4]),
      23,
    ),
    chain(filled('float16', [4], 1000), [['ReduceL2']], filled('float16', [1], 2000)),
    chain(filled('float16', [4], 60_000), [['ReduceMean']], filled('float16', [1], 60_000)),
  ],
  'int64-beyond-32-bits': [
    chain(
      ints(2n ** 60n, 1, 1),
      [['CumSum', [scalar('int64', 0)]]],
      ints(2n ** 60n, 2n ** 60n + 1n, 2n ** 60n + 2n),
    ),
    chain(ints(2n ** 60n, 2n ** 60n + 1n), [['ArgMax']], ints(1)),
    chain(ints(2n ** 60n, 2n ** 60n + 1n), [['ReduceMax']], ints(2n ** 60n + 1n)),
    chain(ints(2n ** 60n + 1n), [['Mod', [ints(2n ** 33n)]]], ints(1)),
    chain(ints(3), [['Pow', [ints(39)]]], ints(3n ** 39n)),
    chain(ints(2n ** 60n, 1), [['MatMul', [ints(1, 1)]]], scalar('int64', 2n ** 60n + 1n)),
    chain(
      ints(2n ** 60n),
      [['ScatterElements', [ints(0), ints(1)], { reduction: 'add' }]],
      ints(2n ** 60n + 1n),
    ),
  ],
  'layer-norm-large-mean': normalizations('float32', 100_000, 1),
  'loop-zero-trips': [
    [5, 0],
    [-1, 1],
  ].map(([trips, start]) => ({
    given: { trips: scalar('int64', trips), start: scalar('bool', start), x: floats(1, 2, 3) },
    nodes: [node('Loop', ['trips', 'start', 'x'], ['y', 'all'], { body: doubling })],
    expected: { y: floats(1, 2, 3), all: data(0, 3) },
  })),
  'lstm-sequence-lens': Object.entries({ RNN: 1, GRU: 3 }).map(([op, gates]) =>
    chain(data(5, 7, 2), [
      [
        op,
        [
          data(2, 3 * gates, 2),
          data(2, 3 * gates, 3),
          null,
          vector('int32', [1, 5, 3, 2, 4, 5, 1]),
        ],
        { hidden_size: 3, direction: 'bidirectional' },
      ],
    ]),
  ),
  'matmul-add-wide-broadcast': [
    ...[
      [3, 1],
      [2, 1, 3],
      [1, 1, 1, 3],
    ].flatMap((shape) => [
      chain(data(3, 4), [
        ['MatMul', [data(4, 3)]],
        ['Mul', [data(...shape)]],
      ]),
      chain(data(1, 2, 3, 3), [
        ['Conv', [data(3, 2, 1, 1)]],
        ['Add', [data(3, ...shape.slice(-2))]],
      ]),
    ]),
    chain(data(1, 2, 3, 3), [
      ['Conv', [data(3, 2, 1, 1)]],
      ['Add', [data(3)]],
    ]),
  ],
  'matmul-integer-saturation': [-128, 127].flatMap((weight) => [
    chain(
      filled('uint8', [1, 64, 1, 1], 255),
      [['ConvInteger', [filled('int8', [1, 64, 1, 1], weight)]]],
      filled('int32', [1, 1, 1, 1], 64 * 255 * weight),
    ),
    chain(
      filled('int8', [1, 64], -128),
      [['MatMulInteger', [filled('int8', [64, 1], weight)]]],
      filled('int32', [1, 1], -64 * 128 * weight),
    ),
  ]),
  'nan-through-relu-and-clip': [
    'Relu',
    'LeakyRelu',
    'HardSigmoid',
    'HardSwish',
    'Sigmoid',
    'Tanh',
    'Gelu',
    'GlobalMaxPool',
  ].map((op) =>
    chain(
      filled('float32', [1, 5, 1, 1], NaN),
      [['Conv', [data(5, 1, 1, 1)], { group: 5 }], [op]],
      filled('float32', [1, 5, 1, 1], NaN),
    ),
  ),
  'nested-if-outer-values': [
    {
      given: { x: data(4), trips: scalar('int64', 3), start: scalar('bool', 1) },
      nodes: [
        node('Exp', ['x'], 'grown'),
        node('Identity', ['grown'], 'outer'),
        node('Neg', ['grown'], 'first'),
        node('Loop', ['trips', 'start', 'first'], 'y', { body: readingOuter }),
      ],
    },
  ],
  'pad-before-max-pool': [
    [
      ['Pad', [ints(0, 0, 1, 0, 0, 2)]],
      ['AveragePool', [], { kernel_shape: [3] }],
    ],
    [
      ['Pad', [ints(0, 0, 1, 0, 0, 2), scalar('float32', 1)]],
      ['Conv', [data(2, 2, 3)]],
    ],
    [
      ['Pad', [ints(0, 0, 1, 0, 0, 2)], { mode: 'edge' }],
      ['Conv', [data(2, 2, 3)]],
    ],
    [
      ['Pad', [ints(0, 1, -1, 0, 0, 2)]],
      ['Conv', [data(2, 3, 3)]],
    ],
  ].map((steps) => chain(data(1, 2, 6), steps)),
  'resize-coordinate-modes': [
    'half_pixel',
    'pytorch_half_pixel',
    'align_corners',
    'asymmetric',
  ].flatMap((coordinate_transformation_mode) =>
    ['cubic', 'linear'].map((mode) =>
      chain(data(1, 2, 1, 7), [
        ['Resize', [null, null, ints(1, 2, 3, 4)], { mode, coordinate_transformation_mode }],
      ]),
    ),
  ),
  'slice-extreme-bounds': [
    chain(
      floats(1, 2, 3),
      [['Slice', [ints(LOWEST), ints(HIGHEST), ints(0), ints(HIGHEST)]]],
      floats(1),
    ),
    chain(
      floats(1, 2, 3),
      [['Slice', [ints(HIGHEST), ints(LOWEST), ints(0), ints(LOWEST)]]],
      floats(3),
    ),
    chain(data(2, 3), [['Shape', [], { start: LOWEST, end: HIGHEST }]], ints(2, 3)),
    chain(data(2, 3), [['Trilu', [scalar('int64', HIGHEST)]]], filled('float32', [2, 3], 0)),
    chain(
      filled('float32', [3, 2], 1),
      [['Trilu', [scalar('int64', LOWEST)]]],
      filled('float32', [3, 2], 1),
    ),
  ],
  'softmax-before-opset-13': [12, 13].flatMap((opset) =>
    ['Hardmax', 'Softmax'].flatMap((op) =>
      [{}, { axis: 0 }].map((attributes) =>
        chain(data(2, 3, 4), [[op, [], attributes]], undefined, opset),
      ),
    ),
  ),
  'softmax-fully-masked': [
    chain(
      filled('float32', [4, 5], -3.4e38),
      [['LogSoftmax', [], { axis: 0 }]],
      filled('float32', [4, 5], -Math.log(4)),
    ),
    ...['float32', 'float64', 'float16'].map((dtype) =>
      chain(
        filled(dtype, [4, 5], -Infinity),
        [['Softmax', [], { axis: 0 }]],
        filled(dtype, [4, 5], NaN),
      ),
    ),
  ],
  'weights-listed-as-inputs': [
    {
      ...chain(data(2, 3), [
        ['Reshape', [ints(3, 2)]],
        ['Elu', [], { alpha: float(2) }],
      ]),
      listed: { c0_0: ['int64', [2]] },
    },
  ],
};

const variations = Object.entries(NEIGHBOURS).flatMap(([kind, graphs]) =>
  graphs.map((graph, number) => ({ kind, number, graph })),
);

test.each(variations)('$kind, variation $number', async ({ graph }) => {
  const { given, expected, listed, results = Object.keys(expected ?? { y: 0 }), ...rest } = graph;
  const types = Object.entries(given).map(([name, { dtype, shape }]) => [name, [dtype, shape]]);
  const bytes = writeModel({
    ...rest,
    inputs: { ...Object.fromEntries(types), ...listed },
    outputs: Object.fromEntries(results.map((name) => [name, null])),
  });
  const wanted = expected ?? (await runOracle(bytes, [given]))[0];
  for (const { options } of CONFIGURATIONS) {
    const model = await load(bytes, options);
    const actual = await model.run(given);
    model.dispose();
    expect(outputsDifference(actual, wanted, { rtol: 1e-4, atol: 1e-5 })).toBeUndefined();
  }
});
