// tests/siskin has files that are cut short or changed. A node's results take the next numbers, so
// this format cannot write a value twice, and it has no functions.
import { withChecksum } from '../siskin/checksum.ts';
import { type Table, writeFlat } from '../support/flat-tables.ts';
import { runOnce } from '../support/outcome.ts';
import { repeat, testRefusals } from './refusals.ts';

const TEXTS = ['x', 'y', 'Constant', 'Conv', 'If', 'groups', 'strides'];
const BLOCK = 64;
const [FLOAT32, BOOL] = [1, 9];

const text = (name: string) => ['int', TEXTS.indexOf(name)];
const tables = (...items: Table[]) => ['tables', items];

const type = (name: string, shape: number[], dtype = FLOAT32) => [
  text(name),
  ['byte', dtype],
  undefined,
  undefined,
  ['longs', shape],
];

const constant = (shape: number[]) => [
  text('Constant'),
  ...Array(4),
  ['table', [...type('x', shape), undefined, undefined, ['int', 0]]],
];

const conv = (operands: number[], attributes = {}) => [
  text('Conv'),
  ['ints', operands],
  tables(...Object.entries(attributes).map(([name, value]) => [text(name), ['longs', value]])),
];

const region = (nodes: Table[], result: number) => [tables(), tables(...nodes), ['ints', [result]]];

/** A model from "x" to "y", whose one weight is the float32 2. `claimed` adds to the graph's size. */
function write(body: Table, { dtype = FLOAT32, parts = [], weightSize = 4, claimed = 0 } = {}) {
  const [x, y] = ['x', 'y'].map((name) => tables(type(name, [1, 1, 1, 1], dtype)));
  const model = [['texts', TEXTS], x, y, tables(), ['table', body], ['longs', [weightSize]]];
  const graph = writeFlat(model, parts);
  const file = Buffer.alloc((2 + Math.ceil(graph.length / BLOCK)) * BLOCK);
  file.write('SISKIN\r\n');
  for (const [i, number] of [1, graph.length + claimed, file.length].entries()) {
    file.writeBigUInt64LE(BigInt(number), 8 + 8 * i);
  }
  file.set(graph, BLOCK);
  file.writeFloatLE(2, file.length - BLOCK);
  return withChecksum(file);
}

const ONE = constant([1, 1, 1, 1]);
const weight = (shape: number[]) => write(region([constant(shape)], 1));
const convWith = (attributes: object) => write(region([ONE, conv([0, 1], attributes)], 2));

function nested(depth: number, doubles = false) {
  const parts = [region([], 0)];
  for (let i = 0; i < depth; i++) {
    const arms = tables(parts[i], parts[doubles ? i : 0]);
    parts.push(region([[text('If'), ['ints', [0]], undefined, arms]], 1));
  }
  return write(parts.at(-1), { dtype: BOOL, parts });
}

test('files that are written by the documented layout run', async () => {
  const { y } = await runOnce(convWith({ groups: [1], strides: [1, 1] }), { x: [3] });
  expect([...y.data]).toEqual([6]);
  expect([...(await runOnce(nested(64), { x: Uint8Array.of(1) })).y.data]).toEqual([1]);
});

testRefusals('INVALID_MODEL', [
  ['a cycle', 'before it is made', () => write(region([ONE, conv([3, 1]), conv([2, 1])], 3))],
  ['a value never written', 'before it is made', () => write(region([], 1))],
  ['a short weight', 'does not match', () => weight([2])],
  ['a negative dimension', 'does not match', () => weight([-1, -1])],
  [
    "a graph's size that wraps in 32 bits",
    'truncated',
    () => write(region([ONE], 1), { claimed: 2 ** 32 }),
  ],
  [
    "a weight's size that wraps in 32 bits",
    'a weight has',
    () => write(region([ONE], 1), { weightSize: 2 ** 32 + 4 }),
  ],
  ['a zero stride', 'stride', () => convWith({ strides: [1, 0] })],
  ['a zero group', 'group', () => convWith({ groups: [0] })],
]);

testRefusals('LIMIT_EXCEEDED', [
  ['a size that wraps in 32 bits', '2 GB', () => weight([2 ** 30 + 1])],
  ['a size that wraps in 64 bits', '64 bits', () => weight([2 ** 32, 2 ** 32])],
  ['a weight of rank 33', 'rank', () => weight(repeat(33, () => 1))],
  [
    'a node past the millionth',
    'more than 1000000 nodes',
    () => write([tables(), ['tables', Array(1_000_001).fill(constant([]))], ['ints', [0]]]),
  ],
  ['a region 65 deep', 'nested more than 64', () => nested(65)],
  ['a region 10,000 deep', 'nested more than 64', () => nested(10_000)],
  ['a region that doubles 40 times', 'repeat', () => nested(40, true)],
]);
