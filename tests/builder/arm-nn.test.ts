// Each row of the table in docs/builder.md, against onnxruntime or a formula.
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { createBuilder } from 'siskin/builder';
import { float } from '../support/onnx-writer.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';
import { batchToSpace, lstmStep, spaceToBatch } from './arm-nn-references.ts';
import {
  at,
  expectResults,
  floats,
  mapped,
  noise,
  onnx,
  permuted,
  runGraph,
  sigmoid,
  sum,
  tabulate,
} from './compute.ts';

const used = new Set();

/** Notes which of the builder's methods are called. */
const watched = (builder) =>
  new Proxy(builder, {
    get(target, method) {
      used.add(method);
      return target[method];
    },
  });

const check = (tensors, make, expected, tolerance?) =>
  expectResults(tensors, (b, ...given) => make(watched(b), ...given), expected, tolerance);

const [x, y] = [noise([3, 4]), noise([3, 4])];
const positive = noise([3, 4], [0.1, 4]);
const steps = [0, 1].map(() => mapped([noise([3, 4])], Math.round));
const image = noise([2, 4, 6, 6]);
const channels = () => noise([4], [0.5, 2]);
const int64 = (...values) => vector('int64', values);
const last = (source) => permuted(source, [0, 2, 3, 1]);
const first = (source) => permuted(source, [0, 3, 1, 2]);

/** Each formula is for the method of its name. */
const elementwise = (tensors, formulas, dtype?) => () =>
  check(
    tensors,
    (b, ...given) => Object.keys(formulas).map((method) => b[method](...given)),
    Object.values(formulas).map((formula) => mapped(tensors, formula, dtype)),
  );

const concatenation = () =>
  check([x, y], (b, ...parts) => b.concat(parts, 1), onnx('Concat', [x, y], { axis: 1 }));

const branching = async () => {
  for (const flag of [0, 1]) {
    const make = (b, condition, a) =>
      b.if(
        condition,
        () => [b.abs(a)],
        () => [b.neg(a)],
      );
    await check([scalar('uint8', flag), x], make, mapped([x], flag ? Math.abs : (each) => -each));
  }
};

const resizing = (mode, name, roundings) => async () => {
  const ways = {
    'half-pixel': 'half_pixel',
    'align-corners': 'align_corners',
    asymmetric: 'asymmetric',
  };
  for (const [i, [coordinates, way]] of Object.entries(ways).entries()) {
    const attributes = {
      mode: name,
      coordinate_transformation_mode: way,
      nearest_mode: roundings?.[i],
    };
    await check(
      [last(image)],
      (b, a) => b.resample2d(a, { mode, coordinates, sizes: [11, 4], axes: [1, 2] }),
      last(await onnx('Resize', [image, undefined, undefined, int64(2, 4, 11, 4)], attributes)),
    );
  }
};

const bytes = noise([3, 4], [0, 255], 'uint8');
const scaleAndZero = (b) => [
  b.constant(floats([1, 1], [0.02])),
  b.constant(tensor('uint8', [1, 1], [90])),
];
const quantization = [scalar('float32', 0.02), scalar('uint8', 90)];

function lstmWeights(features) {
  const [inputs, units, outputs] = [3, 5, features.includes('projection') ? 4 : 5];
  const weights = {};
  for (const gate of ['Input', 'Forget', 'Cell', 'Output'].slice(+features.includes('coupled'))) {
    const name = gate.toLowerCase();
    weights[`inputTo${gate}Weights`] = noise([units, inputs], [-1, 1]);
    weights[`recurrentTo${gate}Weights`] = noise([units, outputs], [-1, 1]);
    weights[gate === 'Cell' ? 'cellBias' : `${name}GateBias`] = noise([units]);
    if (features.includes('peepholes') && gate !== 'Cell')
      weights[`cellTo${gate}Weights`] = noise([units]);
    if (features.includes('norm')) weights[`${name}LayerNormWeights`] = noise([units]);
  }
  if (features.includes('projection')) {
    weights.projectionWeights = noise([outputs, units]);
    weights.projectionBias = noise([outputs], [-0.3, 0.3]);
  }
  return { weights, tensors: [inputs, units, outputs].map((size) => noise([2, size])) };
}

const constants = (b, tensors) =>
  Object.fromEntries(Object.entries(tensors).map(([name, each]) => [name, b.constant(each)]));

const LAYERS = {
  Abs: elementwise([x], { abs: Math.abs }),
  async Activation() {
    await elementwise([x], {
      sigmoid,
      tanh: Math.tanh,
      relu: (v) => Math.max(v, 0),
      softplus: (v) => Math.log1p(Math.exp(v)),
      elu: (v) => (v < 0 ? Math.expm1(v) : v),
      hardSwish: (v) => (v * Math.max(0, Math.min(6, v + 3))) / 6,
      abs: Math.abs,
    })();
    await check(
      [x, positive],
      (b, a, p) => [
        b.clamp(a, { minValue: -0.5, maxValue: 1 }),
        b.linear(a, { alpha: 2, beta: 3 }),
        b.leakyRelu(a, { alpha: 0.1 }),
        b.mul(a, a),
        b.gelu(a),
        b.sqrt(p),
      ],
      [
        mapped([x], (v) => Math.max(-0.5, Math.min(1, v))),
        mapped([x], (v) => 2 * v + 3),
        mapped([x], (v) => Math.max(v, 0.1 * v)),
        mapped([x], (v) => v * v),
        await onnx('Gelu', [x]),
        mapped([positive], Math.sqrt),
      ],
    );
  },
  Addition: elementwise([x, y], { add: (p, q) => p + q }),
  ArgMinMax: () =>
    check([floats([2, 3], [1, 9, 5, 7, 3, 2])], (b, a) => [b.argMin(a, 1), b.argMax(a, 1)], [
      vector('int32', [0, 2]),
      vector('int32', [1, 0]),
    ]),
  BatchNormalization() {
    const tensors = [image, channels(), channels(), channels(), channels()];
    return check(
      tensors,
      (b, a, scale, bias, mean, variance) =>
        b.batchNormalization(a, mean, variance, { scale, bias }),
      onnx('BatchNormalization', tensors),
    );
  },
  BatchToSpaceNd() {
    const [source, crops] = [noise([12, 2, 3, 2]), [1, 0, 2, 1]];
    const expected = batchToSpace(source, [2, 3], crops);
    return check(
      [source, first(source)],
      (b, p, q) => [
        b.batchToSpace(p, [2, 3], { crops, layout: 'nhwc' }),
        b.batchToSpace(q, [2, 3], { crops }),
      ],
      [expected, first(expected)],
    );
  },
  Comparison: elementwise(
    steps,
    {
      equal: (p, q) => p === q,
      notEqual: (p, q) => p !== q,
      greater: (p, q) => p > q,
      greaterOrEqual: (p, q) => p >= q,
      lesser: (p, q) => p < q,
      lesserOrEqual: (p, q) => p <= q,
    },
    'uint8',
  ),
  Concat: concatenation,
  Constant: () => check([], (b) => b.constant({ dataType: 'float32', shape: x.shape }, x.data), x),
  Convolution2d() {
    const tensors = [image, noise([3, 4, 3, 2]), noise([3])];
    return check(
      tensors,
      (b, a, filter, bias) =>
        b.conv2d(a, filter, { bias, padding: [1, 0, 2, 1], strides: [2, 1], dilations: [1, 2] }),
      onnx('Conv', tensors, { pads: [1, 2, 0, 1], strides: [2, 1], dilations: [1, 2] }),
    );
  },
  DepthToSpace: () =>
    check([image], (b, a) => b.depthToSpace(a, 2), onnx('DepthToSpace', [image], { blocksize: 2 })),
  async DepthwiseConvolution2d() {
    const filter = noise([8, 1, 3, 3]);
    await check(
      [last(image), permuted(filter, [1, 2, 3, 0])],
      (b, a, w) => b.conv2d(a, w, { groups: 4, inputLayout: 'nhwc', filterLayout: 'ihwo' }),
      last(await onnx('Conv', [image, filter], { group: 4 })),
    );
  },
  Dequantize: () =>
    check(
      [bytes],
      (b, a) => b.dequantizeLinear(a, ...scaleAndZero(b)),
      onnx('DequantizeLinear', [bytes, ...quantization]),
    ),
  async DetectionPostProcess() {
    // The first two boxes are nearly one. The third is moved by (1, 2) and is twice as wide.
    const encodings = floats([1, 3, 4], [0, 0, 0, 0, 1, 0, 0, 0, 10, 40, 0, 2 * Math.LN2]);
    const anchors = floats([3, 4], [0.5, 0.5, 1, 1, 0.5, 0.5, 1, 1, 0.5, 10, 1, 1]);
    const scores = floats([1, 3, 3], [0, 0.9, 0.1, 0, 0.2, 0.8, 0, 0.1, 0.6]);
    const options = {
      maxDetections: 3,
      numClasses: 2,
      scoreThreshold: 0.5,
      scaleY: 10,
      scaleX: 20,
      scaleH: 5,
      scaleW: 2,
    };
    const [one, two, three] = [
      [0, 0, 1, 1],
      [0.1, 0, 1.1, 1],
      [1, 11, 2, 13],
    ];
    const results = (boxes, classes, best, count) => [
      floats([1, 3, 4], boxes.flat()),
      floats([1, 3], classes),
      floats([1, 3], best),
      floats([1], [count]),
    ];
    await check(
      [encodings, scores, anchors],
      (b, ...given) =>
        [false, true].flatMap((useRegularNms) =>
          b.detectionPostProcess(...given, { ...options, useRegularNms }),
        ),
      [
        ...results([one, three, [0, 0, 0, 0]], [0, 1, 0], [0.9, 0.6, 0], 2),
        // Regular suppression is within each class.
        ...results([one, two, three], [0, 1, 1], [0.9, 0.8, 0.6], 3),
      ],
    );
  },
  Division: elementwise([x, positive], { div: (p, q) => p / q }),
  async ElementwiseUnary() {
    const { abs, ceil, exp, log, sin, sqrt } = Math;
    await elementwise([positive], {
      abs,
      ceil,
      exp,
      log,
      sin,
      sqrt,
      neg: (v) => -v,
      rsqrt: (v) => v ** -0.5,
    })();
    await elementwise([vector('uint8', [0, 1, 7])], { logicalNot: (v) => !v }, 'uint8')();
  },
  Equal: elementwise(steps, { equal: (p, q) => p === q }, 'uint8'),
  Floor: elementwise([x], { floor: Math.floor }),
  FullyConnected() {
    const tensors = [x, noise([5, 4]), noise([5])];
    return check(
      tensors,
      (b, a, w, c) => b.gemm(a, w, { c, bTranspose: true }),
      onnx('Gemm', tensors, { transB: 1 }),
    );
  },
  Gather() {
    const tensors = [x, tensor('int32', [2, 2], [3, 0, 1, 1])];
    return check(
      tensors,
      (b, ...given) => b.gather(...given, { axis: 1 }),
      onnx('Gather', tensors, { axis: 1 }),
    );
  },
  Greater: elementwise(steps, { greater: (p, q) => p > q }, 'uint8'),
  Input: passThrough,
  InstanceNormalization() {
    const tensors = [image, channels(), channels()];
    return check(
      tensors,
      (b, a, scale, bias) => b.instanceNormalization(a, { scale, bias }),
      onnx('InstanceNormalization', tensors),
    );
  },
  L2Normalization: () =>
    check(
      [floats([2, 2], [3, -4, 0, 0])],
      (b, a) => b.l2Normalization(a, 1),
      floats([2, 2], [0.6, -0.8, 0, 0]),
    ),
  LogSoftmax: () => check([x], (b, a) => b.logSoftmax(a, 0), onnx('LogSoftmax', [x], { axis: 0 })),
  async Lstm() {
    const all = ['coupled', 'peepholes', 'projection', 'norm'];
    for (let mask = 0; mask < 2 ** all.length; mask++) {
      const { weights, tensors } = lstmWeights(all.filter((_, bit) => (mask >> bit) & 1));
      const choices = [{}, { activation: 'relu', cellClip: 0.75, projectionClip: 0.5 }];
      await check(
        tensors,
        (b, ...given) =>
          choices.flatMap((options) => b.extendedLstm(...given, constants(b, weights), options)),
        choices.flatMap((options) => lstmStep(...tensors, weights, options)),
      );
    }
  },
  Maximum: elementwise([x, y], { max: Math.max }),
  Mean: () =>
    check(
      [image],
      (b, a) => b.reduceMean(a, { axes: [0, 2] }),
      onnx('ReduceMean', [image, int64(0, 2)], { keepdims: 0 }),
    ),
  Merge: branching,
  Merger: concatenation,
  Minimum: elementwise([x, y], { min: Math.min }),
  Multiplication: elementwise([x, y], { mul: (p, q) => p * q }),
  async Normalization() {
    const options = { alpha: 0.5, beta: 0.75, bias: 2 };
    const within = tabulate(image.shape, (n, c, i, j) => {
      const square = (k) => (at(image, n, c, i + Math.floor(k / 3) - 1, j + (k % 3) - 1) ?? 0) ** 2;
      return at(image, n, c, i, j) / (2 + 0.5 * sum(9, square)) ** 0.75;
    });
    await check(
      [image, last(image)],
      (b, p, q) => [
        b.localResponseNormalization(p, 3, options),
        b.localResponseNormalization(q, 3, { ...options, region: 'within', layout: 'nhwc' }),
      ],
      // ONNX divides alpha by the size.
      [
        await onnx('LRN', [image], { size: 3, alpha: 1.5, beta: 0.75, bias: float(2) }),
        last(within),
      ],
    );
  },
  Output: passThrough,
  Pad: () =>
    check(
      [floats([3], [1, 2, 3])],
      (b, a) =>
        ['constant', 'reflection', 'symmetric'].map((mode) =>
          b.pad(a, [2], [1], { mode, value: 9 }),
        ),
      [
        [9, 9, 1, 2, 3, 9],
        [3, 2, 1, 2, 3, 2],
        [2, 1, 1, 2, 3, 3],
      ].map((values) => floats([6], values)),
    ),
  Permute() {
    // Arm NN's mapping from channels-first to channels-last.
    const mapping = [0, 3, 1, 2];
    const permutation = mapping.map((_, axis) => mapping.indexOf(axis));
    return check([image], (b, a) => b.transpose(a, { permutation }), last(image));
  },
  async Pooling2d() {
    const window = { windowDimensions: [3, 3], strides: [2, 2] };
    const attributes = { kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1] };
    await check(
      [image],
      (b, a) => [
        ...['maxPool2d', 'averagePool2d', 'l2Pool2d'].map((method) =>
          b[method](a, { ...window, padding: [1, 1, 1, 1] }),
        ),
        b.averagePool2d(b.pad(a, [0, 0, 1, 1], [0, 0, 1, 1]), window),
      ],
      [
        await onnx('MaxPool', [image], attributes),
        await onnx('AveragePool', [image], attributes),
        await onnx('LpPool', [image], attributes),
        await onnx('AveragePool', [image], { ...attributes, count_include_pad: 1 }),
      ],
    );
  },
  Prelu: elementwise([x, y], { prelu: (v, slope) => (v < 0 ? v * slope : v) }),
  Quantize: () =>
    check(
      [x],
      (b, a) => b.quantizeLinear(a, ...scaleAndZero(b)),
      onnx('QuantizeLinear', [x, ...quantization]),
    ),
  async QuantizedLstm() {
    const [scale, zeroPoint] = [0.004, 100];
    const { weights: real } = lstmWeights([]);
    const stored = {};
    for (const [name, each] of Object.entries(real)) {
      const [dtype, unit, zero] = name.endsWith('Bias')
        ? ['int32', scale / 128, 0]
        : ['uint8', scale, zeroPoint];
      stored[name] = mapped([each], (v) => Math.round((0.35 * v) / unit) + zero, dtype);
      real[name] = mapped([stored[name]], (v) => (v - zero) * unit);
    }
    const [input, output] = [3, 5].map((size) => noise([2, size], [0, 255], 'uint8'));
    const cell = noise([2, 5], [-4000, 4000], 'int16');
    const fromBytes = (source) => mapped([source], (v) => (v - 128) / 128);
    const next = lstmStep(
      fromBytes(input),
      mapped([cell], (v) => v / 2048),
      fromBytes(output),
      real,
      {},
    );
    await check(
      [input, cell, output],
      (b, ...given) =>
        b
          .quantizedLstm(...given, { ...constants(b, stored), scale, zeroPoint })
          .map((each) => b.cast(each, 'float32')),
      [mapped([next[0]], (v) => v * 2048), mapped([next[1]], (v) => v * 128 + 128)],
      // In steps of the stored integers.
      { atol: 1.5 },
    );
  },
  Reshape: () => check([x], (b, a) => b.reshape(a, [2, 6]), floats([2, 6], x.data)),
  async Resize() {
    await resizing('nearest-neighbor', 'nearest', [
      'round_prefer_floor',
      'round_prefer_ceil',
      'floor',
    ])();
    await LAYERS.ResizeBilinear();
  },
  ResizeBilinear: resizing('linear', 'linear'),
  Rsqrt: elementwise([positive], { rsqrt: (v) => v ** -0.5 }),
  Slice: () =>
    check(
      [x],
      (b, a) => b.slice(a, [1, 1], [2, 3]),
      tabulate([2, 3], (i, j) => at(x, i + 1, j + 1)),
    ),
  Softmax: () => check([x], (b, a) => b.softmax(a, 1), onnx('Softmax', [x])),
  SpaceToBatchNd() {
    const [source, padding] = [noise([2, 3, 6, 2]), [1, 0, 2, 1]];
    const expected = spaceToBatch(source, [2, 3], padding);
    return check(
      [source, first(source)],
      (b, p, q) => [
        b.spaceToBatch(p, [2, 3], { padding, layout: 'nhwc' }),
        b.spaceToBatch(q, [2, 3], { padding }),
      ],
      [expected, first(expected)],
    );
  },
  SpaceToDepth: () =>
    check([image], (b, a) => b.spaceToDepth(a, 2), onnx('SpaceToDepth', [image], { blocksize: 2 })),
  Splitter: () =>
    check(
      [x],
      (b, a) => b.split(a, [1, 3], { axis: 1 }),
      onnx('Split', [x, int64(1, 3)], { axis: 1 }, 2),
    ),
  Stack: () =>
    check(
      [x, y],
      (b, ...parts) => b.stack(parts, 1),
      tabulate([3, 2, 4], (i, k, j) => at([x, y][k], i, j)),
    ),
  async StandIn() {
    const b = watched(await createBuilder());
    const type = { dataType: 'float32', shape: [3] };
    const [sorted] = b.custom('com.acme.Sort', [b.input('x', type)], { outputs: [type] });
    const sort = { outputs: (types) => types, run: ([a]) => [{ ...a, data: a.data.sort() }] };
    const results = await runGraph(
      b.build({ sorted }),
      { x: [3, 1, 2] },
      { customOps: { 'com.acme.Sort': sort } },
    );
    expect(results).toEqual({ sorted: floats([3], [1, 2, 3]) });
  },
  StridedSlice: () =>
    check(
      [x],
      // NumPy's x[1, 3::-2].
      (b, a) =>
        b.reshape(b.slice(b.reverse(a, { axes: [1] }), [1, 0], [1, 4], { strides: [1, 2] }), [2]),
      floats([2], [at(x, 1, 3), at(x, 1, 1)]),
    ),
  Subtraction: elementwise([x, y], { sub: (p, q) => p - q }),
  Switch: branching,
  Transpose: () =>
    check(
      [image],
      (b, a) => b.transpose(a, { permutation: [2, 0, 3, 1] }),
      onnx('Transpose', [image], { perm: [2, 0, 3, 1] }),
    ),
  TransposeConvolution2d() {
    const tensors = [image, noise([4, 3, 3, 2]), noise([3])];
    return check(
      tensors,
      (b, a, filter, bias) =>
        b.convTranspose2d(a, filter, { bias, strides: [2, 3], padding: [1, 0, 0, 1] }),
      onnx('ConvTranspose', tensors, { strides: [2, 3], pads: [1, 0, 0, 1] }),
    );
  },
};

async function passThrough() {
  const b = watched(await createBuilder());
  const graph = b.build({ out: b.input('in', { dataType: 'float32', shape: x.shape }) });
  expect(await runGraph(graph, { in: x })).toEqual({ out: x });
}

const page = readFileSync(new URL('../../docs/builder.md', import.meta.url), 'utf8');
const table = page.split(/^## /m).find((section) => section.startsWith("Arm NN's layers"));
const rows = [...table.matchAll(/^\| ([A-Z]\w+) \| (.*?) \|/gm)].map(([, layer, methods]) => [
  layer,
  [...methods.matchAll(/`(\w+)`/g)].map(([, method]) => method),
]);

test('the table has the 56 layers that are tested here', () => {
  expect(rows.map(([layer]) => layer)).toEqual(Object.keys(LAYERS));
  expect(rows).toHaveLength(56);
});

test.each(rows)('%s is %j', async (layer, methods) => {
  used.clear();
  await LAYERS[layer]();
  expect(methods).not.toEqual([]);
  expect([...used]).toEqual(expect.arrayContaining(methods));
});
