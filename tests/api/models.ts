// Small models whose results are plain to see.
import { type Dimension, node, writeModel } from '../support/onnx-writer.ts';
import { type DType, vector } from '../support/tensors.ts';

/** sum = a + b, over a named length. */
export const addModel = writeModel({
  inputs: { a: ['float32', ['n']], b: ['float32', ['n']] },
  nodes: [{ ...node('Add', ['a', 'b'], 'sum'), name: 'adder' }],
  outputs: { sum: ['float32', ['n']] },
});

export const identityModel = (dtype: DType, shape: Dimension[], input = 'x', output = 'y') =>
  writeModel({
    opset: 24,
    inputs: { [input]: [dtype, shape] },
    nodes: [node('Identity', [input], output)],
    outputs: { [output]: [dtype, shape] },
  });

/** picked = [10, 20, 30][index] fails on a bad index, and negated = -|x| never does. */
export const twoOutputModel = writeModel({
  inputs: { x: ['float32', [2]], index: ['int64', [1]] },
  initializers: { table: vector('float32', [10, 20, 30]) },
  nodes: [
    node('Gather', ['table', 'index'], 'picked'),
    node('Abs', ['x'], 'magnitude'),
    node('Neg', ['magnitude'], 'negated'),
  ],
  outputs: { picked: ['float32', [1]], negated: ['float32', [2]] },
});

export const unknownOperatorModel = writeModel({
  opset: { '': 17, 'com.acme': 1 },
  inputs: { x: ['float32', [1]] },
  nodes: [node('com.acme.Warp', ['x'], 'warped'), node('com.acme.Splat', ['warped'], 'y')],
  outputs: { y: ['float32', [1]] },
});

export const POWER = 25;

/** The 25th power of a square matrix: instant for a small one, a minute for one of 4096 rows. */
export const powerModel = writeModel({
  inputs: { p1: ['float32', ['n', 'n']] },
  nodes: Array.from({ length: POWER - 1 }, (_, i) =>
    node('MatMul', [`p${i + 1}`, 'p1'], i === POWER - 2 ? 'power' : `p${i + 2}`),
  ),
  outputs: { power: ['float32', ['n', 'n']] },
});
