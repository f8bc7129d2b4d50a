// Files that protobuf and onnx.proto allow, but that the usual writers do not make.
import { encode, field } from '../support/onnx-schema.ts';
import { runOracle } from '../support/oracle.ts';
import { failure, runOnce } from '../support/outcome.ts';
import { tensor } from '../support/tensors.ts';

const FLOAT32 = 1;
const x = tensor('float32', [2, 2], [-4, 1, 2, -8]);
const typeOf = (...sizes: number[]) => ({
  tensor: { dataType: FLOAT32, shape: { dims: sizes.map((size) => ({ size })) } },
});

/** A model of one node that gives "y". Each list is of the pieces that make one message. */
function write({ node, attribute = [], type = [typeOf(2, 2)], graph = {}, versions = [13] }) {
  const pieces = (message, parts) => parts.map((part) => encode(message, part));
  const attributes = attribute.length > 0 ? [field(5, ...pieces('Attribute', attribute))] : [];
  return Buffer.concat([
    encode('Model', { irVersion: 10, opsets: versions.map((version) => ({ version })) }),
    field(
      7,
      field(1, encode('Node', { inputs: ['x'], outputs: ['y'], ...node }), ...attributes),
      field(11, encode('ValueInfo', { name: 'x' }), field(2, ...pieces('Type', type))),
      encode('Graph', { name: 'graph', outputs: [{ name: 'y' }], ...graph }),
    ),
  ]);
}

const twice = (op, first, last) => ({ node: { op }, attribute: [first, last] });

test.each([
  [
    'the last of two floats',
    twice('LeakyRelu', { name: 'alpha', type: 1, float: 2 }, { float: 3 }),
  ],
  ['the last of two integers', twice('Flatten', { name: 'axis', type: 2, int: 0 }, { int: 2 })],
  [
    'the last of two texts',
    {
      node: { op: 'Einsum' },
      attribute: [{ name: 'equation', type: 3, string: 'ij->i' }, { string: 'ij->j' }],
    },
  ],
  ['a list in two pieces', twice('Transpose', { name: 'perm', type: 7, ints: [1] }, { ints: [0] })],
  ['a shape in two pieces', { node: { op: 'Neg' }, type: [typeOf(2), typeOf(2)] }],
  [
    'the last of two opsets',
    { node: { op: 'Hardmax' }, attribute: [{ name: 'axis', type: 2, int: 0 }], versions: [13, 11] },
  ],
])('%s counts, as in ONNX Runtime', async (_, parts) => {
  const file = write(parts);
  const [expected] = await runOracle(file, [{ x }]);
  expect(await runOnce(file, { x })).toEqual(expected);
});

test('a zero beside a list is no part of it', async () => {
  const attribute = [{ name: 'axes', type: 7, int: 0, ints: [1] }];
  const { y } = await runOnce(write({ node: { op: 'ReduceMax' }, attribute }), { x });
  expect(y).toEqual(tensor('float32', [2, 1], [1, 2]));
});

test('a sparse weight of zeros needs no indices', async () => {
  const sparse = [{ dims: [2], values: { name: 'w', dataType: FLOAT32, dims: [0] } }];
  const file = write({ node: { op: 'Max', inputs: ['x', 'w'] }, graph: { sparse } });
  expect((await runOnce(file, { x })).y).toEqual(tensor('float32', [2, 2], [0, 1, 2, 0]));
});

test.each([
  ['tensor', { type: 4, tensor: { dataType: FLOAT32, dims: [1], floats: [1] } }],
  ['graph', { type: 5, graph: { outputs: [{ name: 'x' }] } }],
])('a %s in two pieces, which protobuf would merge, is refused', async (_, piece) => {
  const attribute = [{ name: 'value', ...piece }, piece];
  await expect(
    runOnce(write({ node: { op: 'Constant', inputs: [] }, attribute }), { x }),
  ).rejects.toMatchObject(failure('INVALID_MODEL', 'given twice'));
});
