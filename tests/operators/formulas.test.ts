// What ONNX's backend tests leave out of the operators that are formulas: old opsets, rare
// attributes, and shapes or ranks that only a run decides.
import { load } from 'siskin';
import { outputsDifference } from '../support/compare.ts';
import { float, floats, node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';

const random = new Random(1);
const data = (...shape) => random.tensor('float32', shape);
const positive = (...shape) => random.tensor('float32', shape, [0.5, 2]);
const ints = (...values) => vector('int64', values);
const indices = (shape, low, high) => random.tensor('int64', shape, [low, high]);

const scanBody = {
  inputs: { sum: 'float32', row: 'float32' },
  nodes: [node('Add', ['sum', 'row'], 'next'), node('Neg', ['next'], 'each')],
  outputs: { next: 'float32', each: 'float32' },
};
const growingBody = {
  inputs: { trip: ['int64', []], go: ['bool', []], list: 'float32' },
  nodes: [node('Concat', ['list', 'list'], 'longer', { axis: 0 }), node('Identity', ['go'], 'on')],
  outputs: { on: 'bool', longer: 'float32' },
};

const breakingBody = {
  inputs: { trip: ['int64', []], go: ['bool', []], sum: 'float32' },
  initializers: { two: scalar('int64', 2) },
  nodes: [node('Add', ['sum', 'sum'], 'next'), node('Less', ['trip', 'two'], 'on')],
  outputs: { on: 'bool', next: 'float32' },
};

// operator, opset, operands (null is left out), attributes, outputs, whether it needs ranks at load
const CASES = [
  ['Softmax', 11, [data(2, 3, 4)], {}],
  ['LogSoftmax', 11, [data(2, 3, 4)], { axis: -2 }],
  ['Hardmax', 11, [data(2, 3, 4)], { axis: 1 }],
  ['Flatten', 13, [data(2, 3, 4)], { axis: 3 }],
  ['Flatten', 13, [data(2, 0, 4)], { axis: -1 }],
  ['Size', 13, [data(2, 3, 4)], {}],
  ['Split', 11, [data(2, 6)], { axis: -1, split: [1, 0, 5] }, 3],
  ['Split', 18, [data(7, 2)], { num_outputs: 3 }, 3],
  ['Tile', 13, [data(2, 1, 3), ints(2, 3, 0)], {}, 1, true],
  ['Pad', 10, [data(2, 3)], { pads: [1, 0, 0, 2], value: float(7) }],
  ['Slice', 9, [data(4, 5)], { starts: [1, -3], ends: [100, -1] }],
  ['DepthToSpace', 13, [data(2, 12, 2, 3)], { blocksize: 2, mode: 'CRD' }],
  ['SpaceToDepth', 13, [data(2, 2, 6, 3)], { blocksize: 3 }],
  ['CenterCropPad', 18, [data(5, 2, 4), ints(2, 5, 4)], {}],
  ['ArgMax', 13, [random.tensor('int32', [3, 9, 2], [0, 2])], { axis: 1, select_last_index: 1 }],
  ['ArgMin', 13, [data(3, 4, 2)], { axis: -3, keepdims: 0 }],
  ['ReduceLogSumExp', 13, [random.tensor('float32', [3, 4], [500, 510])], { axes: [0] }],
  ['GatherElements', 13, [data(3, 4, 5), indices([2, 6, 3], -4, 3)], { axis: 1 }, 1, true],
  ['OneHot', 11, [indices([2, 3], -4, 3), scalar('int64', 4), data(2)], { axis: 1 }],
  ['Trilu', 14, [data(2, 3, 5), scalar('int64', -1)], { upper: 0 }],
  ['Compress', 11, [data(3, 4), vector('bool', [0, 1, 1])], { axis: -1 }],
  ['ReverseSequence', 10, [data(4, 3, 2), ints(4, 1, 3)], {}],
  ['Pow', 15, [tensor('int32', [3], [4, 9, 16]), scalar('float32', 0.5)], {}],
  ['Gemm', 13, [data(3, 2), data(4, 3), data(2, 1)], { transA: 1, transB: 1, beta: 0.5 }],
  ['Einsum', 12, [data(2, 3, 4, 5), data(2, 6, 3, 5)], { equation: 'bhqd,bkhd->bhqk' }],
  ['Einsum', 12, [data(2, 3), data(3, 4), data(4, 2)], { equation: 'ij,jk,ki->' }],
  ['Einsum', 12, [data(3, 2, 3), data(4)], { equation: 'iki,a' }],
  ['Einsum', 12, [data(2, 1, 3, 4), data(1, 5, 4)], { equation: '...ij,...j->i...' }, 1, true],
  ['Resize', 10, [data(1, 1, 5, 7), vector('float32', [1, 1, 1.7, 0.6])], {}],
  ['Upsample', 7, [data(1, 2, 3, 3)], { mode: 'linear', scales: floats([1, 1, 2, 1.5]) }],
  ['MaxPool', 12, [data(2, 3, 4, 5)], { kernel_shape: [2, 3], storage_order: 1 }, 2],
  ['GlobalLpPool', 12, [data(2, 3, 4, 5)], { p: 3 }],
  ['GlobalAveragePool', 13, [data(2, 3, 4)], {}],
  ['LRN', 13, [data(2, 6, 2, 3)], { size: 3, alpha: 0.5 }],
  ['BatchNormalization', 15, [data(2, 3, 4), data(3), data(3), data(3), positive(3)], {}],
  ['InstanceNormalization', 13, [data(2, 3, 4, 2), data(3), data(3)], {}],
  ['LayerNormalization', 17, [data(2, 3, 4), data(3, 4), data(3, 4)], { axis: 1 }, 3],
  ['LayerNormalization', 17, [data(2, 3, 4), data(3, 1), data(1)], {}],
  [
    'GRU',
    14,
    [data(4, 2, 3), data(2, 15, 3), data(2, 15, 5), data(2, 30), vector('int32', [2, 4])],
    { hidden_size: 5, direction: 'bidirectional', linear_before_reset: 1 },
    2,
  ],
  [
    'LSTM',
    14,
    [data(4, 2, 3), data(1, 8, 3), data(1, 8, 2), null, null, data(1, 2, 2), data(1, 2, 2)],
    {
      hidden_size: 2,
      direction: 'reverse',
      activations: ['HardSigmoid', 'Tanh', 'LeakyRelu'],
      activation_alpha: [0.3, 0.1],
      activation_beta: [0.4],
    },
    3,
  ],
  [
    'Scan',
    16,
    [data(3), data(3, 4)],
    { body: scanBody, num_scan_inputs: 1, scan_input_axes: [1], scan_input_directions: [1] },
    2,
  ],
  ['Loop', 16, [scalar('int64', 3), scalar('bool', 1), data(2)], { body: growingBody }],
  ['Loop', 16, [scalar('int64', 9), null, data(2)], { body: breakingBody }],
];

const DECLARATIONS = {
  shapes: ({ dtype, shape }) => [dtype, shape],
  ranks: ({ dtype, shape }) => [dtype, shape.map(() => null)],
  'types alone': ({ dtype }) => dtype,
};

describe.each(Object.entries(DECLARATIONS))('with %s declared', (declared, declare) => {
  const cases = CASES.filter((each) => !(each[5] && declared === 'types alone')).map(
    ([op, opset, operands, attributes, results = 1]) => ({
      op,
      opset,
      operands,
      attributes,
      results,
    }),
  );

  test.each(cases)('$op-$opset agrees with ONNX Runtime (case $#)', async (each) => {
    const names = each.operands.map((operand, i) => (operand ? `x${i}` : ''));
    const given = names.map((name, i) => [name, each.operands[i]]).filter(([name]) => name);
    const results = Array.from({ length: each.results }, (_, i) => `y${i}`);
    const write = (typeOf) =>
      writeModel({
        opset: each.opset,
        inputs: Object.fromEntries(given.map(([name, operand]) => [name, typeOf(operand)])),
        nodes: [node(each.op, names, results, each.attributes)],
        outputs: Object.fromEntries(results.map((name) => [name, null])),
      });
    const inputs = Object.fromEntries(given);
    const [expected] = await runOracle(write(DECLARATIONS.shapes), [inputs]);
    const model = await load(write(declare), { worker: false, threads: 1 });
    const actual = await model.run(inputs);
    model.dispose();
    expect(outputsDifference(actual, expected, { rtol: 1e-4, atol: 1e-5 })).toBeUndefined();
  });
});

test.each([[[2, 3]], [[3, 4]], [[-1, 7]]])(
  'splitting 6 elements into %j fails the run',
  async (parts) => {
    const model = await load(
      writeModel({
        inputs: { x: ['float32', ['n']], parts: ['int64', [2]] },
        nodes: [{ ...node('Split', ['x', 'parts'], ['a', 'b']), name: 'halves' }],
        outputs: { a: 'float32', b: 'float32' },
      }),
      { worker: false, threads: 1 },
    );
    const run = model.run({ x: data(6), parts: ints(...parts) });
    await expect(run).rejects.toMatchObject({ message: expect.stringContaining('halves') });
    model.dispose();
  },
);
