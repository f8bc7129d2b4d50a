// Each rewrite fires where it should and holds back where it must, with onnxruntime's results.
import { describe, expect, test } from '@jest/globals';
import { load } from 'siskin';
import { outputsDifference } from '../support/compare.ts';
import { float, node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { scalar, vector } from '../support/tensors.ts';

const random = new Random(7);
const noise = (shape, range = [-1, 1]) => random.tensor('float32', shape, range);
const number = (value) => scalar('float32', value);
const ints = (...values) => vector('int64', values);

/** Checks the results, and gives the primitive of each step that the run takes. */
async function stepsOf({ shape, declared = shape, nodes, initializers = {}, outputs = ['y'] }) {
  const bytes = writeModel({
    opset: 17,
    inputs: { x: ['float32', declared] },
    initializers,
    nodes,
    outputs: Object.fromEntries(outputs.map((name) => [name, 'float32'])),
  });
  const inputs = { x: noise(shape, [-3, 3]) };
  const [expected] = await runOracle(bytes, [inputs]);
  const model = await load(bytes, { worker: false });
  try {
    const difference = outputsDifference(model.runSync(inputs), expected, {
      rtol: 1e-4,
      atol: 1e-4,
    });
    expect(difference).toBeUndefined();
    return (await model.profile(inputs)).steps;
  } finally {
    model.dispose();
  }
}
const opsOf = async (graph) => (await stepsOf(graph)).map((step) => step.op);

describe('convolutions', () => {
  const shape = [1, 5, 9, 8];
  const initializers = {
    w: noise([5, 5, 3, 3]),
    scale: noise([5], [0.5, 2]),
    shift: noise([5]),
    mean: noise([5]),
    variance: noise([5], [0.5, 2]),
    pads: ints(0, 0, 1, 2, 0, 0, 1, 0),
    one: number(1),
  };
  const conv = (from, to) => node('Conv', [from, 'w'], to, { pads: [1, 1, 1, 1] });
  const batchNorm = (from, to) =>
    node('BatchNormalization', [from, 'scale', 'shift', 'mean', 'variance'], to);

  test.each([
    ['many pixels', [2, 5, 9, 8], {}, ['MatMul']],
    ['few pixels', [2, 5, 3, 8], {}, ['Transpose', 'Conv', 'Transpose']],
    ['a stride', [2, 5, 19, 18], { strides: [2, 1] }, ['Transpose', 'Conv', 'Transpose']],
    ['padding', [2, 5, 9, 8], { pads: [0, 1, 0, 0] }, ['Transpose', 'Conv', 'Transpose']],
  ])('a lone 1×1 convolution with %s', async (_, shape, attributes, ops) => {
    const initializers = { w: noise([7, 5, 1, 1]), bias: noise([7]) };
    const nodes = [node('Conv', ['x', 'w', 'bias'], 'y', attributes)];
    expect(await opsOf({ shape, initializers, nodes })).toEqual(ops);
  });

  test('a residual block is two steps, with transposes only at its ends', async () => {
    const nodes = [
      conv('x', 'a'),
      batchNorm('a', 'b'),
      node('Relu', ['b'], 'c'),
      conv('c', 'd'),
      node('Add', ['d', 'x'], 'e'),
      node('HardSwish', ['e'], 'y'),
    ];
    const declared = ['batch', 5, 'height', 'width'];
    expect(await opsOf({ shape, declared, initializers, nodes })).toEqual([
      'Transpose',
      'Conv',
      'Conv',
      'Transpose',
    ]);
  });

  test('a batch norm goes into the weights, and the step keeps both names', async () => {
    const nodes = [
      { ...conv('x', 'a'), name: 'first' },
      { ...batchNorm('a', 'y'), name: 'second' },
    ];
    const step = (await stepsOf({ shape, initializers, nodes })).find(({ op }) => op === 'Conv');
    expect(step.inputShapes).toEqual([[1, 9, 8, 5], [5, 3, 3, 5], [5]]);
    expect([...step.sources].sort()).toEqual(['first', 'second']);
  });

  test('a batch norm stays apart from a convolution whose result is also an output', async () => {
    const nodes = [conv('x', 'a'), batchNorm('a', 'y')];
    expect(await opsOf({ shape, initializers, nodes, outputs: ['y', 'a'] })).toContain('Binary');
  });

  test.each([
    ['zeros', ['x', 'pads'], {}, false],
    ['ones', ['x', 'pads', 'one'], {}, true],
    ['the edge', ['x', 'pads'], { mode: 'edge' }, true],
  ])('padding with %s', async (_, inputs, attributes, stays) => {
    const nodes = [node('Pad', inputs, 'a', attributes), conv('a', 'y')];
    expect((await opsOf({ shape, initializers, nodes })).includes('Pad')).toBe(stays);
  });
});

describe('operators in pieces', () => {
  const shape = [3, 10];
  const initializers = {
    gain: noise([10]),
    bias: noise([10]),
    w: noise([10, 10]),
    epsilon: number(1e-5),
    half: number(0.5),
    one: number(1),
    two: number(2),
    three: number(3),
    six: number(6),
    zero: number(0),
    root: number(Math.SQRT2),
    last: ints(-1),
  };
  const layerNorm = (axis) => [
    node('ReduceMean', ['x'], 'mean', { axes: [axis] }),
    node('Sub', ['x', 'mean'], 'centered'),
    node('Pow', ['centered', 'two'], 'square'),
    node('ReduceMean', ['square'], 'variance', { axes: [axis] }),
    node('Add', ['variance', 'epsilon'], 'padded'),
    node('Sqrt', ['padded'], 'deviation'),
    node('Div', ['centered', 'deviation'], 'normal'),
    node('Mul', ['gain', 'normal'], 'scaled'),
    node('Add', ['scaled', 'bias'], 'y'),
  ];
  const gelu = (divisor) => [
    node('Div', ['x', divisor], 'a'),
    node('Erf', ['a'], 'b'),
    node('Add', ['b', 'one'], 'c'),
    node('Mul', ['x', 'c'], 'd'),
    node('Mul', ['d', 'half'], 'y'),
  ];
  const hardSwish = (low) => [
    node('Add', ['x', 'three'], 'a'),
    node('Clip', ['a', low, 'six'], 'b'),
    node('Mul', ['x', 'b'], 'c'),
    node('Div', ['c', 'six'], 'y'),
  ];
  const softmax = [
    node('ReduceMax', ['x'], 'most', { axes: [-1] }),
    node('Sub', ['x', 'most'], 'shifted'),
    node('Exp', ['shifted'], 'power'),
    node('ReduceSum', ['power', 'last'], 'sum'),
    node('Div', ['power', 'sum'], 'y'),
  ];

  test.each([
    ['layer norm', layerNorm(-1), 'Normalize'],
    ['GELU', gelu('root'), 'Unary'],
    ['hard swish', hardSwish('zero'), 'Unary'],
    ['softmax', softmax, 'Softmax'],
  ])('%s becomes one primitive', async (_, nodes, op) => {
    expect(await opsOf({ shape, initializers, nodes })).toEqual([op]);
  });

  test.each([
    ['a normalization over the first axis', layerNorm(0), 'Reduce'],
    ['a GELU with another constant', gelu('two'), 'Binary'],
    ['a hard swish with another bound', hardSwish('one'), 'Binary'],
  ])('%s stays in pieces', async (_, nodes, first) => {
    expect((await opsOf({ shape, initializers, nodes }))[0]).toBe(first);
  });

  test('a product takes its bias, its scale and its activation', async () => {
    const nodes = [
      node('MatMul', ['x', 'w'], 'a'),
      node('Add', ['bias', 'a'], 'b'),
      node('Mul', ['b', 'gain'], 'c'),
      node('Elu', ['c'], 'y', { alpha: float(2) }),
    ];
    const steps = await stepsOf({ shape, initializers, nodes });
    expect(steps.map((step) => step.inputShapes)).toEqual([[shape, [10, 10], [10]]]);
  });

  test('equal nodes run once, and shape arithmetic not at all', async () => {
    const nodes = [
      node('Softmax', ['x'], 'a'),
      node('Softmax', ['x'], 'b'),
      node('Shape', ['a'], 'size'),
      node('Reshape', ['b', 'size'], 'c'),
      node('Add', ['a', 'c'], 'y'),
    ];
    expect(await opsOf({ shape, declared: ['n', 'm'], nodes })).toEqual(['Softmax', 'Binary']);
  });
});
