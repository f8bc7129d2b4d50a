// tests/rten has files that are cut short, changed or wrongly wired.

import {
  floatWeight,
  graph,
  laterWeight,
  operation,
  shapedVariable,
  variable,
  writeRten,
} from '../rten/writer.ts';
import { runOnce } from '../support/outcome.ts';
import { repeat, testRefusals } from './refusals.ts';

const OPERATOR = { Add: 0, Conv: 9, If: 104 };
const ATTRIBUTES = { Conv: 7, Branches: 39 };

function binary(operator: number, w, attributes?) {
  const x = shapedVariable('x', 'float32', [1, 1, 2, 2]);
  const entries = [x, w, variable('y'), operation('n', operator, [0, 1], [2], attributes)];
  return writeRten(graph(entries, [0], [2]));
}

const weight = (shape: number[], values: number[]) =>
  binary(OPERATOR.Add, floatWeight('w', shape, values));

const conv = (group: number, strides: number[]) =>
  binary(OPERATOR.Conv, floatWeight('w', [1, 1, 1, 1], [1]), [
    ATTRIBUTES.Conv,
    [['byte', 1], undefined, ['int', group], ['ints', strides]],
  ]);

/** Version 2, with the one weight 2. `wrong` is added to the weight's offset and the header's three. */
function withHeader(wrong: bigint[]) {
  const flat = binary(OPERATOR.Add, laterWeight('w', [1], wrong[0] ?? 0n));
  const header = Buffer.alloc(32);
  header.write('RTEN\x02');
  for (const [i, number] of [32, flat.length, 32 + flat.length].entries()) {
    header.writeBigUInt64LE(BigInt(number) + (wrong[i + 1] ?? 0n), 8 + 8 * i);
  }
  return Buffer.concat([header, flat, new Uint8Array(Float32Array.of(2).buffer)]);
}

function manyNodes(count: number) {
  const idle = operation(undefined, OPERATOR.Add, [], []);
  return writeRten(graph(Array(count).fill(idle), [], []));
}

/** Branches inside each other. With `doubles`, both arms of each are the same table. */
function nested(depth: number, doubles = false) {
  const [x, y] = [variable('x', 'int32'), variable('y')];
  const leaf = graph([x], [], [0]);
  const levels = [leaf];
  for (let i = 0; i < depth; i++) {
    const arms = [levels[i], doubles ? levels[i] : leaf].map((arm) => ['table', arm]);
    const branch = operation('n', OPERATOR.If, [0], [1], [ATTRIBUTES.Branches, arms]);
    levels.push(graph([x, y, branch], i + 1 === depth ? [0] : [], [1]));
  }
  return writeRten(levels.at(-1), levels);
}

test('a file that is written by the documented layout runs', async () => {
  const { y } = await runOnce(withHeader([]), { x: [1, 2, 3, 4] });
  expect([...y.data]).toEqual([3, 4, 5, 6]);
});

testRefusals('INVALID_MODEL', [
  ...["a weight's offset", "the graph's offset", "the graph's size", "the weights' offset"].map(
    (what, i) => [
      `${what} that wraps in 32 bits`,
      'truncated',
      () => withHeader([...Array(i), 2n ** 32n]),
    ],
  ),
  ['bytes that wrap in 32 bits', '"w"', () => weight([2 ** 30 + 1], [1])],
  ['a negative dimension', '"w"', () => weight([-1, -1], [1])],
  [
    'a size that wraps in 64 bits',
    '"w"',
    () =>
      weight(
        repeat(4, () => 2 ** 16),
        [],
      ),
  ],
  ['a zero stride', 'strides', () => conv(1, [1, 0])],
  ['a zero group', 'group', () => conv(0, [1, 1])],
]);

testRefusals('LIMIT_EXCEEDED', [
  ['a node past the millionth', 'more than 1000000 nodes', () => manyNodes(1_000_001)],
  ['a graph 65 deep', 'nested more than 64', () => nested(65)],
  ['a graph 10,000 deep', 'nested more than 64', () => nested(10_000)],
  ['a graph that doubles 40 times', 'repeat', () => nested(40, true)],
  [
    'a weight of rank 33',
    'rank',
    () =>
      weight(
        repeat(33, () => 1),
        [1],
      ),
  ],
]);
