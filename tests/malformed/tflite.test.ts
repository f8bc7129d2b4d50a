// tests/tflite has files that are cut short, changed, recursive or inconsistent.

import { inspect } from 'siskin';
import { runOnce } from '../support/outcome.ts';
import { tensor } from '../support/tensors.ts';
import { operator, table, writeTflite } from '../tflite/writer.ts';
import { repeat, testRefusals } from './refusals.ts';

const real = (...shape: number[]) => ({ dtype: 'float32', shape });
const image = real(1, 2, 2, 1);
const add = (a: string, b: string, sum: string) => operator('ADD', [a, b], [sum]);

const graph = (operators: object[], tensors = {}) => ({
  tensors: { x: image, a: image, y: image, ...tensors },
  inputs: ['x'],
  operators,
  outputs: ['y'],
});

const write = (operators: object[], tensors = {}) => writeTflite(graph(operators, tensors));
const withWeight = (w: object) => write([add('x', 'w', 'y')], { w });
const weight = (shape: number[], values: number[]) => withWeight(tensor('float32', shape, values));

const windowed = (op: string, options: object, shape = [1, 1, 1, 1]) =>
  write([operator(op, op.includes('POOL') ? ['x'] : ['x', 'w', null], ['y'], options)], {
    w: tensor('float32', shape, [1]),
  });

function nested(depth: number) {
  const calling = (index) =>
    graph([
      operator('STABLEHLO_COMPOSITE', ['x'], ['y'], {
        StableHLOComposite: { decompositionSubgraphIndex: index },
      }),
    ]);
  const small = (index) => ({ ...calling(index), tensors: { x: real(), y: real() } });
  return writeTflite({ ...small(1), subgraphs: repeat(depth, (i) => small(i + 2)) });
}

/** Its weight follows the FlatBuffer, and is said to lie 4 GB further on. */
async function farWeight() {
  const spec = graph([add('x', 'w', 'y')], { w: tensor('float32', [1], [1]) });
  const file = Buffer.from(await writeTflite({ ...spec, buffersAfter: true }));
  const offset = new Uint8Array(BigUint64Array.of(BigInt(file.length - 4)).buffer);
  file[file.indexOf(offset) + 4] = 1;
  return file;
}

/** Lowering goes through each loop's body up to five times. */
function nestedLoops(depth: number) {
  const leaf = graph([add('x', 'x', 'y')]);
  const looping = (bodySubgraphIndex) =>
    graph([
      operator('WHILE', ['x'], ['y'], { While: { condSubgraphIndex: depth, bodySubgraphIndex } }),
    ]);
  return writeTflite({
    ...looping(1),
    subgraphs: [...repeat(depth - 1, (i) => looping(i + 2)), leaf],
  });
}

const STEP = { strideW: 1, strideH: 0 };

testRefusals('INVALID_MODEL', [
  ['a cycle', 'before it has a value', () => write([add('x', 'y', 'a'), add('x', 'a', 'y')])],
  ['a value never written', 'before it has a value', () => write([add('x', 'a', 'y')])],
  ['a short weight', 'too few', () => weight([2], [1])],
  ['a negative dimension', 'too few', () => weight([-1, -1], [1])],
  ['bytes that wrap in 32 bits', 'too few', () => weight([2 ** 30 + 1], [1])],
  [
    'a zero point that wraps in 32 bits',
    'no int32',
    () => withWeight({ ...tensor('int8', [1], [1]), scale: 1, zeroPoint: 2 ** 32 }),
  ],
  ['an offset that wraps in 32 bits', 'truncated', farWeight],
  ['a size that wraps in 32 bits', 'too few', () => weight([2 ** 16, 2 ** 16], [1])],
  [
    'a size that wraps in 64 bits',
    'too few',
    () =>
      weight(
        repeat(4, () => 2 ** 16),
        [1],
      ),
  ],
  ['a zero stride', 'stride', () => windowed('CONV_2D', { Conv2D: STEP })],
  [
    'a zero depthwise stride',
    'stride',
    () => windowed('DEPTHWISE_CONV_2D', { DepthwiseConv2D: STEP }),
  ],
  [
    'a zero stride of a pool',
    'stride',
    () => windowed('MAX_POOL_2D', { Pool2D: { ...STEP, filterWidth: 1, filterHeight: 1 } }),
  ],
  [
    'a filter whose groups have no channels',
    'CONV_2D',
    () => windowed('CONV_2D', { Conv2D: { strideW: 1, strideH: 1 } }, [1, 1, 1, 0]),
  ],
]);

const sparsity = table('SparsityParameters', {
  traversalOrder: [0],
  dimMetadata: [table('DimensionMetadata', { denseSize: 1 })],
});
const sparse = (count: number) =>
  withWeight({ ...tensor('float32', [count], [1]), fields: { sparsity } });

function sharedBuffer(readers: number) {
  const count = 2 ** 16;
  const alias = { ...real(count), fields: { buffer: 1 } };
  const names = repeat(readers, (i) => `w${i}`);
  return write([operator('ADD_N', names, ['y'])], {
    w: tensor('float32', [count], new Float32Array(count)),
    ...Object.fromEntries(names.map((name) => [name, alias])),
  });
}

testRefusals('LIMIT_EXCEEDED', [
  ['a loop 9 deep', 'more than 1000000 nodes', () => nestedLoops(9)],
  ['a subgraph 10,000 deep', 'nested more than 64', () => nested(10_000)],
  [
    'a weight of rank 33',
    'rank',
    () =>
      weight(
        repeat(33, () => 1),
        [1],
      ),
  ],
  ['a sparse weight of 4 GB', '2 GB', () => sparse(2 ** 30)],
  ['a sparse weight of 1 GB', 'bytes of weights', () => sparse(2 ** 28)],
  [
    'a variable of 1 GB',
    'bytes of weights',
    () => withWeight({ ...real(2 ** 28), variable: true }),
  ],
  ['a buffer that 1,000 weights share', 'bytes of weights', () => sharedBuffer(1000)],
]);

test('a tensor that is written twice holds its latest value, as operators run in order', async () => {
  const file = await write([add('x', 'x', 'y'), add('y', 'x', 'y')]);
  const { y } = await runOnce(file, { x: [1, 2, 3, 4] });
  expect([...y.data]).toEqual([3, 6, 9, 12]);
});

test("a FlexBuffer's key that has no end is not read past the options", async () => {
  const attributesWith = async (key: number[]) => {
    // The key, a list of it, a map that gives it the integer 5, and the root.
    const custom = Uint8Array.of(...key, 1, key.length + 1, 1, 1, 1, 5, 4, 2, 36, 1);
    const file = await write([operator('Mine', ['x'], ['y'], { custom })]);
    return (await inspect(file, { worker: false })).nodes[0].attributes;
  };
  expect(await attributesWith([97, 0])).toEqual({ a: 5 });
  expect(Object.keys(await attributesWith([97]))).toEqual(['custom_options']);
});
