// The random operators, by their statistics. Each bound is five standard errors or more.
import { load } from 'siskin';
import { CONFIGURATIONS } from '../support/engines.ts';
import { float, node, writeModel } from '../support/onnx-writer.ts';
import { scalar, tensor } from '../support/tensors.ts';
import { runOperator } from './single.ts';

const COUNT = 40_001;
const seed = float(5);
const filled = (dtype, value) => tensor(dtype, [COUNT], new Array(COUNT).fill(value));
const meanOf = (values, term) => Array.from(values, term).reduce((a, b) => a + b) / values.length;
const near = (value, error) => ({ asymmetricMatch: (other) => Math.abs(other - value) < error });

describe.each([
  ['float32', 1],
  ['float64', 11],
])('in %s', (dtype, number) => {
  test('RandomUniform fills its range evenly', async () => {
    const attributes = { shape: [COUNT], low: float(-1), high: float(3), dtype: number, seed };
    const [y] = await runOperator({ op: 'RandomUniform', operands: [], attributes });
    expect(y.dtype).toBe(dtype);
    const shares = [-1, 0, 1, 2].map((low) => meanOf(y.data, (x) => +(x >= low && x < low + 1)));
    expect(shares).toEqual(new Array(4).fill(near(0.25, 0.011)));
    expect(y.data.every((x) => x >= -1 && x <= 3)).toBe(true);
  });

  test('RandomNormalLike has the moments of a normal, and independent neighbours', async () => {
    const attributes = { mean: float(7), scale: float(2), seed };
    const [y] = await runOperator({
      op: 'RandomNormalLike',
      operands: [filled(dtype, 0)],
      attributes,
    });
    const z = Array.from(y.data, (x) => (x - 7) / 2);
    expect([1, 2, 3, 4].map((power) => meanOf(z, (x) => x ** power))).toEqual([
      near(0, 0.025),
      near(1, 0.036),
      near(0, 0.1),
      near(3, 0.25),
    ]);
    expect(meanOf(z, (x, i) => x * z.at(i - 1))).toEqual(near(0, 0.025));
  });

  test.each([0, 0.2, 1])('Bernoulli gives ones with probability %d', async (p) => {
    const [y] = await runOperator({
      op: 'Bernoulli',
      operands: [filled(dtype, p)],
      attributes: { seed },
    });
    expect(meanOf(y.data, Number)).toEqual(near(p, p % 1 === 0 ? 1e-12 : 0.01));
  });

  test('Dropout in training drops its ratio and scales the rest', async () => {
    const operands = [filled(dtype, 3), scalar('float32', 0.25), scalar('bool', 1)];
    const [y, mask] = await runOperator({
      op: 'Dropout',
      operands,
      attributes: { seed: 1 },
      results: 2,
    });
    expect(meanOf(mask.data, Number)).toEqual(near(0.75, 0.011));
    expect(y.data.every((x, i) => x === 4 * mask.data[i])).toBe(true);
  });
});

test('Multinomial draws each class by its odds, and never one that has none', async () => {
  const odds = [0, 1, 0, 3, 0];
  const x = tensor(
    'float32',
    [1, 5],
    odds.map((each) => 200 + Math.log(each)),
  );
  const [y] = await runOperator({
    op: 'Multinomial',
    operands: [x],
    attributes: { sample_size: COUNT, seed },
  });
  expect([y.dtype, y.shape]).toEqual(['int32', [1, COUNT]]);
  const shares = odds.map((_, i) => meanOf(y.data, (drawn) => +(drawn === i)));
  expect(shares).toEqual([0, near(0.25, 0.011), 0, near(0.75, 0.011), 0]);
});

describe.each(CONFIGURATIONS)('$name', ({ options }) => {
  async function drawsOf(graph, settings = {}) {
    const model = await load(writeModel(graph), { ...options, ...settings });
    const runs = [await model.run({}), await model.run({})];
    model.dispose();
    return runs.flatMap((outputs) => Object.values(outputs).flatMap(({ data }) => [...data]));
  }
  const uniform = (name, attributes = {}) =>
    node('RandomUniform', [], name, { shape: [2], dtype: 11, ...attributes });

  test('no two nodes, trips of a loop, runs or loads draw the same numbers', async () => {
    const body = {
      inputs: { trip: ['int64', []], go: ['bool', []] },
      nodes: [uniform('each'), node('Identity', ['go'], 'on')],
      outputs: { on: 'bool', each: 'float64' },
    };
    const graph = {
      initializers: { trips: scalar('int64', 3), start: scalar('bool', 1) },
      nodes: [
        uniform('a'),
        uniform('b'),
        node('Loop', ['trips', 'start'], 'c', { body }),
        node('Loop', ['trips', 'start'], 'd', { body }),
      ],
      outputs: { a: null, b: null, c: null, d: null },
    };
    expect(new Set([...(await drawsOf(graph)), ...(await drawsOf(graph))]).size).toBe(64);
  });

  test('a seed gives each load the same sequence of runs, on any number of threads', async () => {
    const graph = { nodes: [uniform('y', { seed, shape: [9001] })], outputs: { y: null } };
    const draws = await drawsOf(graph, { threads: 1 });
    expect(new Set(draws).size).toBe(18_002);
    expect((await drawsOf(graph, { threads: 2 })).join()).toBe(draws.join());
  });
});
