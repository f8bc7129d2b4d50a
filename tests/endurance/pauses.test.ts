// A clock that leaps makes a load pause wherever it can, however fast the machine is.
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { load } from 'siskin';
import { type Model, node, writeModel } from '../support/onnx-writer.ts';
import { codeOf } from '../support/outcome.ts';
import { tensor, vector } from '../support/tensors.ts';
import { watchedEngine } from '../support/watched-engine.ts';

const DEPTH = 16;
/** The weights are still read in one piece, so any further pause is in folding or packing. */
const MANY_COLUMNS = 65_003;

const range = (count: number) => Array.from({ length: count }, (_, i) => i);
const weightAt = (row: number, column: number) => ((row * 5 + column * 3 + (column >> 7)) % 15) - 7;
const matrix = (dtype, rows: number, columns: number, at) =>
  tensor(
    dtype,
    [rows, columns],
    range(rows * columns).map((i) => at(Math.floor(i / columns), i % columns)),
  );
const X = range(DEPTH).map((row) => row + 1);
const x = { x: ['float32', [1, DEPTH]] };
const codeAt = (row: number, column: number) => weightAt(row, column) + 8;

/** Each multiplies x by the same weights. */
const PRODUCTS: Record<string, (columns: number) => Omit<Model, 'outputs'>> = {
  'packing float32 weights': (columns) => ({
    initializers: { w: matrix('float32', DEPTH, columns, weightAt) },
    nodes: [node('MatMul', ['x', 'w'], 'y')],
  }),
  'packing 8-bit weights': (columns) => ({
    initializers: { w: matrix('uint8', DEPTH, columns, codeAt), zero: vector('uint8', [8]) },
    nodes: [
      node('Cast', ['x'], 'bytes', { to: 2 }),
      node('MatMulInteger', ['bytes', 'w', '', 'zero'], 'y'),
    ],
  }),
  'packing 4-bit weights': (columns) => ({
    opset: { '': 17, 'com.microsoft': 1 },
    initializers: {
      w: {
        ...matrix(
          'uint8',
          columns,
          DEPTH / 2,
          (n, k) => codeAt(2 * k, n) + 16 * codeAt(2 * k + 1, n),
        ),
        shape: [columns, 1, DEPTH / 2],
      },
      scales: vector('float32', Array(columns).fill(1)),
    },
    nodes: [
      node('com.microsoft.MatMulNBits', ['x', 'w', 'scales'], 'y', {
        K: DEPTH,
        N: columns,
        bits: 4,
        block_size: DEPTH,
      }),
    ],
  }),
  'folding a cast, a transpose and a slice': (columns) => ({
    initializers: {
      w: matrix('float16', columns, DEPTH + 1, (column, row) => weightAt(row - 1, column)),
      one: vector('int64', [1]),
      end: vector('int64', [DEPTH + 1]),
      zero: vector('int64', [0]),
    },
    nodes: [
      node('Cast', ['w'], 'wide', { to: 1 }),
      node('Transpose', ['wide'], 'turned'),
      node('Slice', ['turned', 'one', 'end'], 'rows'),
      node('Transpose', ['x'], 'column'),
      node('Mul', ['column', 'rows'], 'terms'),
      node('ReduceSum', ['terms', 'zero'], 'y'),
    ],
  }),
};

/** Calls `onTurn` on each turn of the event loop while the work goes on, and counts them. */
async function turnsOf(work: Promise<unknown>, onTurn = (_turn: number) => {}) {
  let isOver = false;
  const end = () => {
    isOver = true;
  };
  work.then(end, end);
  let turns = 0;
  for (; !isOver; turns++) {
    onTurn(turns);
    await new Promise(setImmediate);
  }
  return turns;
}

const { options, heap } = await watchedEngine();

beforeEach(() => {
  let now = performance.now();
  jest.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
});
afterEach(() => jest.restoreAllMocks());

describe.each(Object.entries(PRODUCTS))('%s', (_, product) => {
  const [small, large] = [9, MANY_COLUMNS].map((columns) =>
    writeModel({ ...product(columns), inputs: x, outputs: { y: null } }),
  );
  const turnsToLoad = (bytes: Uint8Array) =>
    turnsOf(load(bytes, options).then((model) => model.dispose()));

  test('pauses inside one weight, and the result is right', async () => {
    expect(await turnsToLoad(large)).toBeGreaterThan((await turnsToLoad(small)) + 1);
    const model = await load(large, options);
    const { y } = await model.run({ x: X });
    model.dispose();
    const wrong = range(MANY_COLUMNS).filter(
      (column) => y.data[column] !== X.reduce((sum, x, row) => sum + x * weightAt(row, column), 0),
    );
    expect(wrong.slice(0, 10)).toEqual([]);
  });

  test('an abort in any pause leaves nothing behind', async () => {
    const turns = await turnsToLoad(large);
    const before = heap.allocatedBytes();
    for (const due of range(turns - 2)) {
      const controller = new AbortController();
      const loading = load(large, { ...options, signal: controller.signal });
      await turnsOf(loading, (turn) => turn === due && controller.abort());
      expect([await codeOf(loading), heap.allocatedBytes()]).toEqual(['ABORTED', before]);
    }
  });
});
