// Each rewrite of Arm NN's fires, and holds back where it would change the result.
import { describe, expect, test } from '@jest/globals';
import { inspect, load } from 'siskin';
import { createBuilder } from 'siskin/builder';
import { batchToSpace, spaceToBatch } from '../builder/arm-nn-references.ts';
import { noise, onnx, permuted } from '../builder/compute.ts';
import { outputsDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { DTYPES, scalar, vector } from '../support/tensors.ts';

const ints = (...values) => vector('int64', values);
const number = (value) => scalar('float32', value);

/** Checks the results, and gives the optimized graph's primitives and the steps of a run. */
async function examine(file, inputs, expected) {
  const model = await load(file, { worker: false });
  try {
    const tolerance = { rtol: 1e-4, atol: 1e-5 };
    expect(outputsDifference(model.runSync(inputs), expected, tolerance)).toBeUndefined();
    const { nodes } = await inspect(file, { stage: 'optimized', worker: false });
    return { nodes, ops: nodes.map(({ op }) => op), steps: (await model.profile(inputs)).steps };
  } finally {
    model.dispose();
  }
}

/** A step is [operator, other operands, attributes]. It reads `x` or the step before, `v0`, `v1`… */
async function chain(x, steps, { declared = x.shape, also = [], more = [] } = {}) {
  const initializers = {};
  const nameOf = (operand) => {
    if (typeof operand === 'string') return operand;
    const name = `c${Object.keys(initializers).length}`;
    initializers[name] = operand;
    return name;
  };
  const nodes = steps.map(([op, operands = [], attributes], i) =>
    node(op, [i ? `v${i - 1}` : 'x', ...operands.map(nameOf)], `v${i}`, attributes),
  );
  const file = writeModel({
    opset: 19,
    inputs: { x: [x.dtype, declared] },
    initializers,
    nodes: [
      ...more.map(([op, operands, output, attributes]) =>
        node(op, operands.map(nameOf), output, attributes),
      ),
      ...nodes,
    ],
    outputs: Object.fromEntries([`v${steps.length - 1}`, ...also].map((name) => [name, null])),
  });
  const [expected] = await runOracle(file, [{ x }]);
  return examine(file, { x }, expected);
}

const opsOf = async (...given) => (await chain(...given)).ops;
/** Without the changes of layout at the graph's ends. */
const workOf = async (...given) => (await opsOf(...given)).filter((op) => op !== 'Transpose');

const image = noise([2, 4, 6, 5]);
const cube = noise([2, 3, 4]);
const pad = (fill, pads = [0, 0, 1, 1, 0, 0, 0, 1]) => ['Pad', [ints(...pads), number(fill)]];
const turn = (...perm) => ['Transpose', [], { perm }];

describe.each([
  ['a convolution', ['Conv', [noise([4, 4, 3, 3]), noise([4])]]],
  ['a depthwise convolution', ['Conv', [noise([4, 1, 3, 3])], { group: 4 }]],
])('%s', (_, conv) => {
  const norm = ['BatchNormalization', [0, 1, 2, 3].map(() => noise([4], [0.5, 2]))];

  test('takes in a batch norm', async () => {
    expect(await workOf(image, [conv, norm])).toEqual(['Conv']);
  });

  test('leaves a batch norm after an activation, or beside another use', async () => {
    expect(await workOf(image, [conv, ['Relu'], norm])).toContain('Binary');
    expect(await workOf(image, [conv, norm], { also: ['v0'] })).toContain('Binary');
  });

  test('takes in zero padding', async () => {
    expect(await workOf(image, [pad(0), conv])).toEqual(['Conv']);
  });

  test('leaves padding with ones, and that of the batch', async () => {
    expect(await workOf(image, [pad(1), conv])).toEqual(['Pad', 'Conv']);
    expect(await workOf(image, [pad(0, [1, 0, 1, 0, 0, 0, 0, 0]), conv])).toEqual(['Pad', 'Conv']);
  });
});

describe('padding before pooling', () => {
  const pool = (op, own = {}) => [op, [], { kernel_shape: [3, 2], strides: [2, 1], ...own }];

  test.each([
    ['zeros before an average', 0, pool('AveragePool')],
    ['minus infinity before a maximum', -Infinity, pool('MaxPool', { pads: [1, 0, 1, 0] })],
  ])('goes into it: %s', async (_, fill, pooling) => {
    expect(await workOf(image, [pad(fill), pooling])).toEqual(['Pool']);
  });

  test.each([
    ['zeros before a maximum', pool('MaxPool')],
    ['an average with padding that it does not count', pool('AveragePool', { pads: [1, 0, 1, 0] })],
  ])('stays: %s', async (_, pooling) => {
    expect(await workOf(image, [pad(0), pooling])).toEqual(['Pad', 'Pool']);
  });
});

describe('consecutive reshapes', () => {
  const reshape = (...shape) => ['Reshape', [ints(...shape)]];

  test('become one, or none', async () => {
    expect(await opsOf(cube, [reshape(6, 4), reshape(24), reshape(3, 8)])).toEqual(['Reshape']);
    expect(await opsOf(cube, [reshape(6, 4), reshape(2, 3, 4), ['Neg']])).toEqual(['Unary']);
  });

  test('stay where the second copies an open dimension of the first', async () => {
    const steps = [reshape(-1, 4), reshape(0, 2, 2)];
    expect(await opsOf(cube, steps, { declared: ['n', 3, 4] })).toEqual(['Reshape', 'Reshape']);
  });
});

describe('permutes', () => {
  test('cancel, also across elementwise operators', async () => {
    const steps = [turn(1, 2, 0), ['Add', [noise([4, 1])]], ['Tanh'], turn(2, 0, 1)];
    expect(await opsOf(cube, steps)).toEqual(['Binary', 'Unary']);
  });

  test('that are no inverses leave one', async () => {
    const steps = [turn(1, 2, 0), ['Tanh'], turn(1, 2, 0)];
    expect(await opsOf(noise([3, 3, 3]), steps)).toEqual(['Unary', 'Transpose']);
  });

  test('do not pass an operator that depends on the order of the axes', async () => {
    const steps = [turn(1, 2, 0), ['LayerNormalization', [noise([2])]], turn(2, 0, 1)];
    expect(await opsOf(cube, steps)).toEqual(['Transpose', 'Normalize', 'Transpose']);
  });

  test('become a reshape only if they move no element', async () => {
    const x = noise([3, 1, 4]);
    expect(await opsOf(x, [turn(1, 0, 2)])).toEqual(['Reshape']);
    expect(await opsOf(x, [turn(2, 1, 0)])).toEqual(['Transpose']);
  });
});

test.each([
  ['equal siblings are computed once', 0, ['Softmax', 'Binary']],
  ['siblings with other attributes are not', 1, ['Softmax', 'Softmax', 'Binary']],
])('%s', async (_, axis, ops) => {
  const more = [['Softmax', ['x'], 'sibling', { axis }]];
  const steps = [
    ['Softmax', [], { axis: 0 }],
    ['Add', ['sibling']],
  ];
  expect(await opsOf(cube, steps, { more })).toEqual(ops);
});

describe('Max and Min', () => {
  test.each([
    [-1, 0.5],
    [1, -1],
  ])('with the bounds %d and %d become a clamp, in either order', async (low, high) => {
    const steps = [
      ['Max', [number(low)]],
      ['Min', [number(high)]],
    ];
    expect(await opsOf(cube, steps)).toEqual(['Unary']);
    expect(await opsOf(cube, steps.toReversed())).toEqual(['Unary']);
  });

  test('stay with a bound for each element', async () => {
    const steps = [
      ['Max', [noise([4], [-1, 0])]],
      ['Min', [noise([4], [0, 1])]],
    ];
    expect(await opsOf(cube, steps)).toEqual(['Binary', 'Binary']);
  });
});

test.each([
  ['goes where the other operand has the size', [2, 3, 4], ['Binary']],
  ['stays where it alone gives the size', [3, 4], ['Broadcast', 'Binary']],
])('a broadcast before an elementwise operator %s', async (_, shape, ops) => {
  const steps = [
    ['Expand', [ints(2, 3, 4)]],
    ['Mul', [noise(shape)]],
  ];
  expect(await opsOf(noise([3, 1]), steps)).toEqual(ops);
});

describe('a permuted, dequantized constant', () => {
  const stored = noise([4, 3], [-100, 100], 'int8');
  const more = (scale) => [
    ['DequantizeLinear', [stored, scale, scalar('int8', 3)], 'real'],
    ['Transpose', ['real'], 'turned'],
  ];

  test('is folded', async () => {
    expect(await opsOf(cube, [['Add', ['turned']]], { more: more(number(0.1)) })).toEqual([
      'Binary',
    ]);
  });

  test('is not folded where the scale is an input', async () => {
    const ops = await opsOf(number(0.1), [['Add', ['turned']]], { more: more('x') });
    expect(ops).toContain('Dequantize');
  });

  test('a permute of an input is not folded either', async () => {
    expect(await opsOf(cube, [turn(2, 0, 1)])).toEqual(['Transpose']);
  });
});

describe('inverse conversions', () => {
  const cast = (dtype) => ['Cast', [], { to: DTYPES[dtype].onnx }];
  const extremes = {
    float16: [0.1, 60000, 1e-7],
    float32: [0.1, -2.7, 1e5],
    uint8: [0, 200, 255],
    int16: [-32768, 2049, 32767],
    int32: [-(2 ** 30), 2 ** 24 + 1, 70000],
  };
  const castsOf = async (own, middle) => {
    // Neighbours that only move, so that the peer has no reason to drop a cast itself.
    const steps = [cast(middle), ['Identity'], cast(own), ['Concat', ['x'], { axis: 0 }]];
    return (await opsOf(vector(own, extremes[own]), steps)).filter((op) => op === 'Cast');
  };

  test.each([
    ['float16', 'float32'],
    ['float32', 'float64'],
    ['int32', 'int64'],
    ['uint8', 'float32'],
    ['int16', 'float32'],
    ['int32', 'float64'],
  ])('from %s through %s go', async (own, middle) => {
    expect(await castsOf(own, middle)).toEqual([]);
  });

  test.each([
    ['float32', 'float16'],
    ['float32', 'int32'],
    ['int32', 'int16'],
    ['int32', 'float32'],
    ['uint8', 'bool'],
  ])('from %s through %s stay', async (own, middle) => {
    expect(await castsOf(own, middle)).toHaveLength(2);
  });

  const parameters = (scale) => [number(scale), scalar('uint8', 9)];
  const [dequantize, quantize] = ['DequantizeLinear', 'QuantizeLinear'].map((op) => (scale) => [
    op,
    parameters(scale),
  ]);
  const bytes = noise([3, 4], [0, 255], 'uint8');

  test('through real numbers go if the scale is the same', async () => {
    expect(await opsOf(bytes, [dequantize(0.1), quantize(0.1), turn(1, 0)])).toEqual(['Transpose']);
    expect(await opsOf(bytes, [dequantize(0.1), quantize(0.37)])).toEqual(['Lookup']);
  });

  test('through bytes stay', async () => {
    expect(await opsOf(cube, [quantize(0.1), dequantize(0.1)])).toEqual(['Quantize', 'Dequantize']);
  });
});

describe('add, multiply and add', () => {
  const steps = (shape) => [
    ['Add', [noise(cube.shape)]],
    ['Mul', [noise(shape)]],
    ['Add', [noise([4])]],
    ['Relu'],
  ];

  test('are one pass, with the activation', async () => {
    expect((await chain(cube, steps([4]))).steps).toHaveLength(1);
  });

  test('are two where the sum is needed too, or the product is larger', async () => {
    expect((await chain(cube, steps([4]), { also: ['v0'] })).steps).toHaveLength(2);
    expect((await chain(cube, steps([5, 1, 1, 4]))).steps).toHaveLength(2);
  });
});

async function built(x, make, expected) {
  const b = await createBuilder();
  const made = make(b, b.input('x', { dataType: 'float32', shape: x.shape }));
  return examine(b.build({ ...made }), { x }, { ...expected });
}

describe('space-to-batch around a convolution', () => {
  const layout = 'nhwc';
  const [x, filter] = [noise([2, 9, 10, 3]), noise([4, 3, 2, 3])];
  const [padding, crops] = [
    [2, 1, 1, 1],
    [0, 1, 0, 0],
  ];

  async function convolutionOf(strides, blockAfter) {
    const batches = permuted(spaceToBatch(x, [2, 3], padding), [0, 3, 1, 2]);
    const convolved = permuted(await onnx('Conv', [batches, filter], { strides }), [0, 2, 3, 1]);
    const make = (b, a) => {
      const apart = b.spaceToBatch(a, [2, 3], { padding, layout });
      const y = b.conv2d(apart, b.constant(filter), { inputLayout: layout, strides });
      return [b.batchToSpace(y, blockAfter, { crops, layout })];
    };
    const { nodes, ops } = await built(x, make, [batchToSpace(convolved, blockAfter, crops)]);
    return { ops, dilations: nodes.find(({ op }) => op === 'Conv').attributes.dilations };
  }

  test('becomes its dilation', async () => {
    // The crop is a negative pad.
    expect(await convolutionOf([1, 1], [2, 3])).toEqual({
      ops: ['Conv', 'Pad'],
      dilations: [2, 3],
    });
  });

  test.each([
    ['strides', [2, 1], [2, 3]],
    ['another block after it', [1, 1], [3, 2]],
  ])('stays with %s', async (_, strides, block) => {
    expect((await convolutionOf(strides, block)).dilations).toEqual([1, 1]);
  });
});

describe('a permute before batch-to-space', () => {
  const x = noise([1, 2, 3, 4]);
  const movesOf = async (permutation, outputs) => {
    const turned = permuted(x, permutation);
    const make = (b, a) => {
      const own = b.transpose(a, { permutation });
      return [b.batchToSpace(own, [2, 2], { layout: 'nhwc' }), own].slice(0, outputs);
    };
    const { nodes } = await built(
      x,
      make,
      [batchToSpace(turned, [2, 2]), turned].slice(0, outputs),
    );
    return nodes.filter(({ op }) => op === 'Transpose').length;
  };

  test('becomes the one move of a depth-to-space', async () => {
    expect(await movesOf([3, 1, 2, 0], 1)).toBe(1);
    const expected = await onnx('DepthToSpace', [permuted(x, [0, 3, 1, 2])], { blocksize: 2 });
    expect(batchToSpace(permuted(x, [3, 1, 2, 0]), [2, 2]).data).toEqual(expected.data);
  });

  test('with another order does not give a depth-to-space, but its own result', async () => {
    expect(await movesOf([3, 2, 1, 0], 1)).toBe(1);
  });

  test('stays where its result is needed too', async () => {
    expect(await movesOf([3, 1, 2, 0], 2)).toBe(2);
  });
});
