// tests/cpp/import has files that are cut short or changed, tests/operators
// recursive functions, and tests/api external data.
import protobuf from 'protobufjs';
import { encode, field } from '../support/onnx-schema.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { tensor, vector } from '../support/tensors.ts';
import { repeat, testRefusals } from './refusals.ts';

const write = (parts: object) =>
  writeModel({
    opset: { '': 21, local: 1 },
    inputs: { x: ['float32', [1, 1, 2, 2]] },
    nodes: [node('Add', ['x', 'w'], 'y')],
    outputs: { y: null },
    ...parts,
  });

const withWeight = (shape: number[], values: number[]) =>
  write({ initializers: { w: tensor('float32', shape, values) } });

const windowed = (op: string, attributes: object) =>
  write({
    initializers: { w: tensor('float32', [1, 1, 1, 1], [1]) },
    nodes: [node(op, op.endsWith('Pool') ? ['x'] : ['x', 'w'], 'y', attributes)],
  });

const call = (name: string, from = 'x', to = 'y') => node(`local.${name}`, [from], to);
const calling = (bodies: object) =>
  write({
    nodes: [call('f0')],
    functions: Object.entries(bodies).map(([name, nodes]) => ({ ...call(name), nodes })),
  });

/** Functions of which each calls the next, once or twice. */
function chain(depth: number, calls: 1 | 2, last = [node('Neg', ['x'], 'y')]) {
  const body = (next) => (calls === 1 ? [call(next)] : [call(next, 'x', 'a'), call(next, 'a')]);
  const functions = repeat(depth + 1, (i) => [`f${i}`, i < depth ? body(`f${i + 1}`) : last]);
  return calling(Object.fromEntries(functions));
}

const withGraph = (graph: Uint8Array) =>
  Buffer.concat([encode('Model', { irVersion: 10, opsets: [{ version: 21 }] }), field(7, graph)]);

/** Wraps a message `depth` times in each of the fields, which follow their `head`; innermost first. */
function nested(depth: number, message: Uint8Array, fields: [head: Uint8Array, number: number][]) {
  const parts = [message];
  let length = message.length;
  for (const [head, number] of repeat(depth, () => fields).flat()) {
    const tag = protobuf.Writer.create()
      .uint32(number * 8 + 2)
      .uint32(length)
      .finish();
    parts.push(tag, head);
    length += tag.length + head.length;
  }
  return Buffer.concat(parts.reverse());
}

const NOTHING = new Uint8Array();

const nestedGraphs = (depth: number) =>
  withGraph(
    nested(depth, NOTHING, [
      [encode('Attribute', { name: 'then_branch', type: 5 }), 6],
      [encode('Node', { op: 'If' }), 5],
      [NOTHING, 1],
    ]),
  );

function nestedSequences(depth: number) {
  const type = nested(depth, encode('Type', { tensor: { dataType: 1 } }), [
    [NOTHING, 1],
    [NOTHING, 4],
  ]);
  return withGraph(field(11, encode('ValueInfo', { name: 'x' }), field(2, type)));
}

const zeros = (count: number) => ({
  shape: [count],
  values: vector('float32', [1]),
  indices: vector('int64', [0]),
});

testRefusals('INVALID_MODEL', [
  ['a short weight', '"w"', () => withWeight([2], [1])],
  ['a negative dimension', '"w"', () => withWeight([-1, -2], [1, 2])],
  ['a size that wraps in 32 bits', '"w"', () => withWeight([2 ** 16, 2 ** 16], [])],
  ['bytes that wrap in 32 bits', '"w"', () => withWeight([2 ** 30 + 1], [1])],
  [
    'a length that wraps in 32 bits',
    'truncated',
    () => withGraph(Uint8Array.of(10, 128, 128, 128, 128, 16)),
  ],
  ['a cycle', 'cycle', () => write({ nodes: [node('Neg', ['y'], 'a'), node('Neg', ['a'], 'y')] })],
  [
    'a value written twice',
    'twice',
    () => write({ nodes: repeat(2, () => node('Neg', ['x'], 'y')) }),
  ],
  ['a value never written', 'nothing writes', () => write({})],
  ['a size that wraps in 64 bits', '"w"', () => withWeight([2 ** 32, 2 ** 32], [])],
  ...['Conv', 'ConvTranspose', 'MaxPool', 'AveragePool'].flatMap((op) =>
    ['strides', 'dilations'].map((name) => [
      `a zero among the ${name} of ${op}`,
      name,
      () => windowed(op, { kernel_shape: [1, 1], [name]: [1, 0] }),
    ]),
  ),
  ['a zero group of Conv', 'group', () => windowed('Conv', { group: 0 })],
  ['a zero group of ConvTranspose', 'group', () => windowed('ConvTranspose', { group: 0 })],
]);

testRefusals('LIMIT_EXCEEDED', [
  ['a graph 10,000 deep', 'nested more than 64', () => nestedGraphs(10_000)],
  ['a type 10,000 deep', 'nested more than 64', () => nestedSequences(10_000)],
  ['a call 10,000 deep', 'nested more than 64', () => chain(10_000, 1)],
  ['a function that doubles 40 times', 'more than 1000000 nodes', () => chain(40, 2)],
  [
    'a function that doubles within the limit on nodes, around a long formula',
    'primitives',
    () => chain(17, 2, [node('MeanVarianceNormalization', ['x'], 'y')]),
  ],
  [
    'a function that doubles around a node with 1,000 operands',
    '256 MB',
    () =>
      chain(15, 2, [
        node(
          'Concat',
          repeat(1000, () => 'x'),
          'all',
          { axis: 0 },
        ),
        node('ReduceMax', ['all'], 'y'),
      ]),
  ],
  [
    'a node past the millionth',
    'more than 1000000 nodes',
    () => withGraph(Buffer.alloc(5 * 1_000_001, field(1, encode('Node', { op: 'A' })))),
  ],
  [
    'a weight of rank 33',
    'rank',
    () =>
      withWeight(
        repeat(33, () => 1),
        [1],
      ),
  ],
  ['an input of rank 33', 'rank', () => write({ inputs: { x: ['float32', repeat(33, () => 1)] } })],
  ['a sparse weight of 4 GB', '2 GB', () => write({ sparse: { w: zeros(2 ** 30) } })],
  ['a sparse weight of 1 GB', 'bytes of weights', () => write({ sparse: { w: zeros(2 ** 28) } })],
  [
    'a gigabyte in many sparse weights',
    'bytes of weights',
    () => write({ sparse: Object.fromEntries(repeat(256, (i) => [`w${i}`, zeros(2 ** 20)])) }),
  ],
]);
