import { load } from 'siskin';
import { expectEachFlipCoded } from '../support/altered.ts';
import { outputsDifference } from '../support/compare.ts';
import { float, node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { codeOf, failure, runOnce } from '../support/outcome.ts';
import { Random } from '../support/random.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';
import { inRtenTypes, toRten } from './converter.ts';
import { floatWeight, graph, operation, variable, writeRten } from './writer.ts';

const random = new Random(1);
const floats = (...shape: number[]) => random.tensor('float32', shape, [-1, 1]);

/** Each is a model, and the inputs of its runs. */
const CASES = {
  'a convolution with weights after the graph': {
    inputs: { x: ['float32', ['batch', 2, null, 5]] },
    initializers: { w: floats(3, 2, 3, 3), b: floats(3) },
    nodes: [
      node('Conv', ['x', 'w', 'b'], 'c', { pads: [1, 0, 1, 2] }),
      node('MaxPool', ['c'], 'y', {
        kernel_shape: [2, 3],
        strides: [2, 2],
        pads: [0, 1, 1, 0],
        ceil_mode: 1,
      }),
    ],
    outputs: { y: 'float32' },
    runs: [{ x: floats(1, 2, 6, 5) }, { x: floats(2, 2, 7, 5) }],
  },
  'windows on one axis, for which the converter writes two-axis defaults': {
    inputs: { x: ['float32', [1, 2, 9]] },
    initializers: { w: floats(2, 2, 3) },
    nodes: [node('Conv', ['x', 'w'], 'c'), node('AveragePool', ['c'], 'y', { kernel_shape: [2] })],
    outputs: { y: 'float32' },
    runs: [{ x: floats(1, 2, 9) }],
  },
  'an equation': {
    inputs: { x: ['float32', [2, 3]] },
    initializers: { w: floats(4, 3) },
    nodes: [node('Einsum', ['x', 'w'], 'y', { equation: 'ij,kj->ki' })],
    outputs: { y: 'float32' },
    runs: [{ x: floats(2, 3) }],
  },
  'a branch inside a loop that reads the outermost graph': {
    inputs: { x: ['float32', [2]], limit: ['int64', []] },
    initializers: { go: scalar('bool', 1), most: scalar('int64', 9), two: scalar('int64', 2) },
    nodes: [
      node('Neg', ['x'], 'minus'),
      node('Loop', ['most', 'go', 'x'], ['sum', 'trips'], {
        body: {
          inputs: { i: ['int64', []], holds: ['bool', []], was: ['float32', [2]] },
          nodes: [
            node('Less', ['i', 'two'], 'early'),
            node('If', ['early'], 'is', {
              then_branch: { nodes: [node('Add', ['was', 'x'], 'a')], outputs: { a: 'float32' } },
              else_branch: {
                nodes: [node('Mul', ['was', 'minus'], 'b')],
                outputs: { b: 'float32' },
              },
            }),
            node('Less', ['i', 'limit'], 'more'),
            node('Identity', ['i'], 'trip'),
          ],
          outputs: { more: 'bool', is: 'float32', trip: 'int64' },
        },
      }),
    ],
    outputs: { sum: 'float32', trips: 'int64' },
    runs: [0, 4].map((limit) => ({ x: floats(2), limit: scalar('int64', limit) })),
  },
  'truth values and sizes that are computed, then used as such': {
    inputs: { x: ['float32', ['n', 3]] },
    initializers: { zero: scalar('float32', 0), rest: vector('int64', [-1]) },
    nodes: [
      node('Greater', ['x', 'zero'], 'positive'),
      node('Not', ['positive'], 'other'),
      node('Where', ['other', 'zero', 'x'], 'kept'),
      node('Shape', ['x'], 'width', { start: 1 }),
      node('Concat', ['width', 'rest'], 'shape', { axis: 0 }),
      node('Reshape', ['kept', 'shape'], 'y'),
    ],
    outputs: { y: 'float32', other: 'bool', shape: 'int64' },
    runs: [{ x: floats(2, 3) }, { x: floats(4, 3) }],
  },
};

const UNSEEDED = writeModel({
  inputs: { x: ['float32', [20_000]] },
  nodes: [
    node('RandomUniform', [], 'uniform', { shape: [20_000], low: float(-2), high: float(0) }),
    node('RandomUniformLike', ['x'], 'uniformLike', { low: float(3), high: float(5) }),
    node('RandomNormal', [], 'normal', { shape: [20_000], mean: float(7), scale: float(2) }),
    node('RandomNormalLike', ['x'], 'normalLike', { mean: float(-4), scale: float(3) }),
  ],
  outputs: { uniform: 'float32', uniformLike: 'float32', normal: 'float32', normalLike: 'float32' },
});

const originals = Object.values(CASES).map(({ runs: _, ...model }) => writeModel(model));
let files: Uint8Array[][];

beforeAll(async () => {
  files = await toRten([...originals, UNSEEDED]);
}, 600_000);

test.each(Object.keys(CASES).map((name, i) => [name, i]))('%s', async (name, i) => {
  const { runs } = CASES[name];
  const expected = await runOracle(originals[i], runs);
  expect(files[i]).toHaveLength(2);
  for (const file of files[i]) {
    for (const [run, inputs] of runs.entries()) {
      const actual = await runOnce(file, inRtenTypes(inputs));
      const wanted = inRtenTypes(expected[run]);
      expect(outputsDifference(actual, wanted, { rtol: 1e-5, atol: 1e-6 })).toBeUndefined();
    }
  }
});

test('a dimension keeps its name, and one with neither name nor size is open', async () => {
  const model = await load(files[0][1], { worker: false });
  expect(model.inputs).toEqual([{ name: 'x', dtype: 'float32', shape: ['batch', 2, null, 5] }]);
  model.dispose();
});

test('the random operators have the mean and spread that their attributes say', async () => {
  const outputs = await runOnce(files.at(-1)[1], { x: new Float32Array(20_000) });
  const third = Math.sqrt(1 / 3);
  const expected = {
    uniform: [-1, third],
    uniformLike: [4, third],
    normal: [7, 2],
    normalLike: [-4, 3],
  };
  for (const [name, [mean, spread]] of Object.entries(expected)) {
    const average = (of) => outputs[name].data.reduce((sum, x) => sum + of(x), 0) / 20_000;
    expect(Math.abs(average((x) => x) - mean)).toBeLessThan(spread / 20);
    expect(Math.sqrt(average((x) => (x - mean) ** 2)) / spread).toBeCloseTo(1, 1);
  }
});

const OPERATOR = { Add: 0, Gather: 18, If: 104, LeakyRelu: 24, Multinomial: 135, Relu: 39 };
const unary = (operator: number, attributes?) =>
  writeRten(
    graph([variable('x'), variable('y'), operation('n', operator, [0], [1], attributes)], [0], [1]),
  );

test('Multinomial draws as many samples as its attribute says', async () => {
  const x = tensor('float32', [1, 3], [-99, 0, -99]);
  const { y } = await runOnce(unary(OPERATOR.Multinomial, [55, [['int', 4]]]), { x });
  expect(y).toEqual(tensor('int32', [1, 4], [1, 1, 1, 1]));
});

test('in an old file without types, an input is float32 unless it looks up rows', async () => {
  const entries = [
    variable('ids'),
    variable('x'),
    floatWeight('table', [3], [10, 20, 30]),
    variable('rows'),
    variable('y'),
    operation('', OPERATOR.Gather, [2, 0], [3], [10, []]),
    operation('', OPERATOR.Add, [3, 1], [4]),
  ];
  const inputs = { ids: vector('int32', [2, 0]), x: vector('float32', [0.5, 1]) };
  const { y } = await runOnce(writeRten(graph(entries, [0, 1], [4])), inputs);
  expect(y).toEqual(vector('float32', [30.5, 11]));
});

test.each([
  ['an operator', unary(200), "rten's operator 200"],
  [
    'a field',
    unary(OPERATOR.LeakyRelu, [
      13,
      [
        ['float', 0.1],
        ['int', 1],
      ],
    ]),
    '"field 1" of LeakyRelu',
  ],
])('%s of a later schema is refused by name', async (_, file, name) => {
  await expect(load(file)).rejects.toMatchObject(failure('UNSUPPORTED', name));
});

test('a later version is refused by name', async () => {
  const file = Uint8Array.from(files[0][1]).fill(3, 4, 5);
  await expect(load(file)).rejects.toMatchObject(failure('UNSUPPORTED', 'version 3'));
});

const relu = (from: number, to: number) => operation('', OPERATOR.Relu, [from], [to]);
const [x, y, z] = ['x', 'y', 'z'].map((name) => variable(name, 'float32'));

test.each([
  ['an index past the end', graph([x, y, relu(9, 1)], [0], [1]), 'entry 9'],
  ['an operation as a value', graph([x, y, relu(2, 1)], [0], [1]), 'entry 2'],
  ['a value written twice', graph([x, y, relu(0, 1), relu(0, 1)], [0], [1]), 'twice'],
  ['an input that is written', graph([x, y, relu(1, 0), relu(0, 1)], [0], [1]), 'twice'],
  ['a value never written', graph([x, y, z, relu(2, 1)], [0], [1]), 'nothing writes'],
  ['a cycle', graph([x, y, z, relu(2, 1), relu(1, 2)], [0], [1]), 'cycle'],
  ['a short weight', graph([floatWeight('w', [3], [1, 2]), y, relu(0, 1)], [], [1]), '"w"'],
  [
    'a size that wraps',
    graph([floatWeight('w', [65536, 65536], []), y, relu(0, 1)], [], [1]),
    '"w"',
  ],
  [
    'missing attributes',
    graph([x, y, operation('n', OPERATOR.LeakyRelu, [0], [1])], [0], [1]),
    'lacks',
  ],
  [
    'a branch without graphs',
    graph([x, y, operation('n', OPERATOR.If, [0], [1])], [0], [1]),
    'missing',
  ],
])('%s is INVALID_MODEL', async (_, main, text) => {
  await expect(load(writeRten(main))).rejects.toMatchObject(failure('INVALID_MODEL', text));
});

test.each([1, 2])('version %i is INVALID_MODEL wherever it is cut short', async (version) => {
  const file = files[0][version - 1];
  const codes = new Set();
  // Up to three bytes at the end only pad the file.
  for (let length = 0; length < file.length - 3; length++) {
    codes.add(await codeOf(load(file.subarray(0, length), { worker: false, threads: 1 })));
  }
  expect(codes).toEqual(new Set(['INVALID_MODEL']));
});

test('with any one byte changed, a file runs or gets a coded error', async () => {
  for (const i of [0, 3]) {
    const inputs = inRtenTypes(Object.values(CASES)[i].runs[0]);
    await expectEachFlipCoded(files[i][1], (changed) => runOnce(changed, inputs));
  }
});
