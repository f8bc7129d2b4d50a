// Valid files of a few bytes that would be dear to compute. Loading leaves that work to a run.
import { convert, inspect } from 'siskin';
import { node, writeModel } from '../support/onnx-writer.ts';
import { failure, runOnce } from '../support/outcome.ts';
import { scalar, vector } from '../support/tensors.ts';
import { repeat } from './refusals.ts';

const HERE = { worker: false };
const shape = (...sizes: number[]) => vector('int64', sizes);
const ones = (name: string, sizes: string) =>
  node('ConstantOfShape', [sizes], name, { value: vector('float32', [1]) });

const write = (nodes: object[], initializers = {}) =>
  writeModel({ opset: 21, initializers, nodes, outputs: { y: null } });

const step = (i: number, count: number) => [`v${i}`, i + 1 === count ? 'y' : `v${i + 1}`];

/** Joins four copies of "v0", `count` times over, and then takes its sine `sines` times. */
function quadrupled(count: number, sines = 0) {
  const nodes = repeat(count + sines, (i) => {
    const [from, to] = step(i, count + sines);
    return i < count
      ? node(
          'Concat',
          repeat(4, () => from),
          to,
          { axis: 0 },
        )
      : node('Sin', [from], to);
  });
  return write([ones('v0', 's'), ...nodes], { s: shape(2 ** 14) });
}

const ENDLESS = {
  inputs: { i: ['int64', []], go: ['bool', []], v: ['float32', []] },
  nodes: [node('Identity', ['go'], 'on'), node('Neg', ['v'], 'next')],
  outputs: { on: ['bool', []], next: ['float32', []] },
};

const [zero, one] = [0, 1].map((value) => scalar('float32', value));

test.each([
  ['ConstantOfShape', 'Broadcast', write([ones('y', 's')], { s: shape(2 ** 28) })],
  ['Expand', 'Broadcast', write([node('Expand', ['one', 's'], 'y')], { one, s: shape(2 ** 28) })],
  [
    'Range',
    'Iota',
    write([node('Range', ['zero', 'end', 'one'], 'y')], {
      zero,
      one,
      end: scalar('float32', 2 ** 28),
    }),
  ],
  [
    'Pad',
    'Pad',
    write([node('Pad', ['w', 'p'], 'y')], { w: vector('float32', [1]), p: shape(0, 2 ** 28) }),
  ],
  [
    'a Loop of 2^60 trips',
    'Loop',
    write([node('Loop', ['n', '', 'one'], 'y', { body: ENDLESS })], {
      one,
      n: scalar('int64', 2 ** 60),
    }),
  ],
  ['a tensor that grows fourfold to 1 GB', 'Concat', quadrupled(7)],
  ['2,000 passes over 16 MB', 'Unary', quadrupled(4, 2000)],
  [
    'a convolution of 10^12 products',
    'Conv',
    write(
      [
        ones('a', 's'),
        node(
          'Concat',
          repeat(4, () => 'a'),
          'b',
          { axis: 2 },
        ),
        node(
          'Concat',
          repeat(4, () => 'b'),
          'c',
          { axis: 2 },
        ),
        node(
          'Concat',
          repeat(4, () => 'c'),
          'w',
          { axis: 2 },
        ),
        node('Conv', ['w', 'w'], 'y', { pads: [2 ** 19, 2 ** 19] }),
      ],
      { s: shape(1, 1, 2 ** 14) },
    ),
  ],
])('%s is not folded', async (_, primitive, file) => {
  const { nodes } = await inspect(file, { ...HERE, stage: 'optimized' });
  expect(nodes.map(({ op }) => op)).toContain(primitive);
  expect((await convert(file, HERE)).length).toBeLessThan(2 ** 27);
});

test('what is cheap is folded', async () => {
  const { nodes } = await inspect(quadrupled(2, 3), { ...HERE, stage: 'optimized' });
  expect(nodes).toEqual([]);
});

test('a result past 2 GB is refused as its run begins', async () => {
  const running = runOnce(write([ones('y', 's')], { s: shape(2 ** 20, 2 ** 20) }), {});
  await expect(running).rejects.toMatchObject(failure('LIMIT_EXCEEDED', '2 GB'));
});

test('a weight that 1,100 products share is not packed 1,100 times, past all memory', async () => {
  const size = 1024;
  const count = 1100;
  const places = repeat(size, (row) => row * size + ((row + 1) % size));
  const file = writeModel({
    inputs: { v0: ['float32', [1, size]] },
    sparse: {
      w: {
        shape: [size, size],
        values: vector(
          'float32',
          places.map(() => 1),
        ),
        indices: vector('int64', places),
      },
    },
    nodes: repeat(count, (i) => node('MatMul', [step(i, count)[0], 'w'], step(i, count)[1])),
    outputs: { y: null },
  });
  // Each product moves the row on by one place.
  const { y } = await runOnce(file, { v0: repeat(size, (i) => i) });
  expect([...y.data]).toEqual(repeat(size, (i) => (i + 2 * size - count) % size));
});
