import { instance } from '@viz-js/viz';
import { convert, inspect } from 'siskin';
import { float, node, writeModel } from '../support/onnx-writer.ts';
import { failure } from '../support/outcome.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';

const named = (name, ...rest) => ({ ...node(...rest), name });
const opsOf = ({ nodes }) => nodes.map(({ op }) => op);
const byName = (list) => Object.fromEntries(list.map((each) => [each.name, each]));

const weights = tensor('float32', [2, 1, 1, 1], [2, 3]);
const small = writeModel({
  inputs: { x: ['float32', ['batch', 1, 4, 4]] },
  initializers: { w: weights, shift: tensor('float32', [2, 1, 1], [1, -1]) },
  // Not in an order in which they can run.
  nodes: [
    named('act', 'LeakyRelu', ['shifted'], 'y', { alpha: float(0.5) }),
    named('conv', 'Conv', ['x', 'w', ''], 'c', { strides: [2, 1], auto_pad: 'VALID' }),
    named('add', 'Add', ['c', 'shift'], 'shifted'),
    named('unused', 'Mul', ['x', 'x'], 'square'),
  ],
  outputs: { y: 'float32' },
});

const branching = writeModel({
  inputs: { x: ['float32', [2]], flag: ['bool', []] },
  nodes: [
    named('before', 'Relu', ['x'], 'r'),
    named('choice', 'If', ['flag'], 'y', {
      then_branch: { nodes: [named('yes', 'Neg', ['r'], 'a')], outputs: { a: 'float32' } },
      else_branch: { nodes: [named('no', 'Abs', ['x'], 'b')], outputs: { b: 'float32' } },
    }),
  ],
  outputs: { y: 'float32' },
});

const foreign = writeModel({
  opset: { '': 17, 'com.acme': 1 },
  inputs: { x: ['float32', [2]] },
  nodes: [
    named('a', 'Neg', ['x'], 'n'),
    named('b', 'com.acme.Warp', ['n'], 'w', { by: 3 }),
    named('c', 'Relu', ['w'], 'y', { hue: 1 }),
  ],
  outputs: { y: 'float32' },
});

describe.each([{ worker: true }, { worker: false }])('with worker: $worker', (where) => {
  test("the file's stage has its nodes, producers first, as plain data", async () => {
    const { nodes, unsupported } = await inspect(small, where);
    expect(nodes.map(({ name }) => name)).toEqual(['conv', 'add', 'act', 'unused']);
    expect(nodes[0]).toEqual({
      name: 'conv',
      op: 'Conv',
      attributes: { strides: [2, 1], auto_pad: 'VALID' },
      inputs: ['x', 'w', null],
      outputs: ['c'],
      sources: ['conv'],
    });
    expect(nodes[2].attributes).toEqual({ alpha: 0.5 });
    expect(unsupported).toEqual([]);
  });

  test('a value knows its type, its producer and its consumers', async () => {
    const { inputs, outputs, values } = await inspect(small, { ...where, dims: { batch: 3 } });
    const { c, w, x } = byName(values);
    const shape = [3, 2, 2, 4];
    expect(c).toEqual({ name: 'c', dtype: 'float32', shape, producer: 'conv', consumers: ['add'] });
    expect(x).toMatchObject({ shape: [3, 1, 4, 4], producer: null, consumers: ['conv', 'unused'] });
    expect([w.constant.dtype, w.constant.shape, ...w.constant.data]).toEqual([
      'float32',
      [2, 1, 1, 1],
      2,
      3,
    ]);
    expect([inputs, outputs.map(({ name }) => name)]).toEqual([[x], ['y']]);
  });
});

test('the later stages have primitives, which know the nodes that they stand for', async () => {
  const lowered = await inspect(small, { stage: 'lowered' });
  const optimized = await inspect(small, { stage: 'optimized' });
  expect(lowered.nodes.find(({ op }) => op === 'Binary')).toMatchObject({
    attributes: { kind: 'Add' },
    sources: ['add'],
  });
  expect(opsOf(optimized)).not.toContain('Binary');
  expect(optimized.nodes.find(({ op }) => op === 'Conv').sources.sort()).toEqual(['add', 'conv']);
  for (const { inputs, outputs, nodes, values } of [lowered, optimized]) {
    expect(inputs).toMatchObject([{ name: 'x', shape: ['batch', 1, 4, 4] }]);
    expect(outputs).toMatchObject([{ name: 'y', producer: nodes.at(-1).name }]);
    expect(Object.keys(byName(nodes))).toHaveLength(nodes.length);
    expect(Object.keys(byName(values))).toHaveLength(values.length);
  }
});

test("a .siskin file's own operators are primitives", async () => {
  const optimized = await inspect(small, { stage: 'optimized' });
  expect((await inspect(await convert(small))).nodes).toEqual(optimized.nodes);
});

test.each(['file', 'lowered', 'optimized'])(
  'a model that cannot run is shown at the stage %s',
  async (stage) => {
    const { nodes, unsupported } = await inspect(foreign, { stage });
    expect(unsupported).toEqual(['com.acme.Warp', 'the attribute "hue" of Relu']);
    expect(nodes.map(({ sources }) => sources)).toEqual([['a'], ['b'], ['c']]);
    const { op, attributes, inputs } = nodes[1];
    expect(stage === 'file' ? op : attributes.op).toBe('com.acme.Warp');
    expect([inputs, nodes[2].inputs]).toEqual([nodes[0].outputs, nodes[1].outputs]);
  },
);

test("a model whose shapes do not fit is shown at the file's stage, with the fault", async () => {
  const model = writeModel({
    inputs: { x: ['float32', [2]] },
    initializers: { k: vector('float32', [1, 2, 3]) },
    nodes: [named('sum', 'Add', ['x', 'k'], 'y')],
    outputs: { y: 'float32' },
  });
  expect(await inspect(model)).toMatchObject({
    nodes: [{ op: 'Add' }],
    fault: expect.stringContaining('"sum"'),
  });
  await expect(inspect(model, { stage: 'lowered' })).rejects.toMatchObject(
    failure('INVALID_MODEL', '"sum"'),
  );
});

test('what is no model, and a wrong option, are coded errors', async () => {
  await expect(inspect(Buffer.from('<html>'))).rejects.toMatchObject(
    failure('INVALID_MODEL', 'HTML'),
  );
  await expect(inspect(small, { stage: 'raw' })).rejects.toMatchObject(
    failure('INVALID_INPUT', '"lowered"'),
  );
  await expect(inspect(small, { dims: { n: 1 } })).rejects.toMatchObject(
    failure('INVALID_INPUT', '"batch"'),
  );
});

test('nodes of one name are told apart', async () => {
  const model = writeModel({
    inputs: { x: ['float32', []] },
    initializers: { one: scalar('float32', 1) },
    nodes: [
      named('n', 'Neg', ['x'], 'a'),
      named('n#2', 'Neg', ['a'], 'b'),
      named('n', 'Add', ['b', 'one'], 'y'),
    ],
    outputs: { y: 'float32' },
  });
  expect((await inspect(model)).nodes.map(({ name }) => name)).toEqual(['n', 'n#2', 'n#3']);
});

test.each(['file', 'lowered'])(
  'a subgraph is an attribute, and its node consumes what it uses (%s)',
  async (stage) => {
    const { nodes, values } = await inspect(branching, { stage });
    const [before, choice] = nodes;
    expect(choice.attributes.then_branch.nodes).toMatchObject([
      { name: 'yes', inputs: before.outputs },
    ]);
    expect(byName(values).x.consumers).toEqual(['before', 'choice']);
  },
);

test("a visitor gets each node once, by its operator's method or else by visitNode", async () => {
  class Recorder {
    seen = [];
    visitNeg({ name }) {
      this.seen.push(`neg ${name}`);
    }
    visitNode({ name }) {
      this.seen.push(name);
    }
  }
  const recorder = new Recorder();
  (await inspect(branching)).accept(recorder);
  expect(recorder.seen).toEqual(['before', 'neg yes', 'no', 'choice']);

  const warps = [];
  (await inspect(foreign)).accept({ visitWarp: ({ attributes }) => warps.push(attributes) });
  expect(warps).toEqual([{ by: 3 }]);
});

describe('toDot, as Graphviz reads it', () => {
  /** The text of each vertex, and each edge as the last lines of its ends. */
  async function drawn(model) {
    const { objects, edges } = (await instance()).renderJSON((await inspect(model)).toDot());
    // Graphviz's JSON doubles each backslash that it draws.
    const linesOf = ({ _ldraw_ }) =>
      _ldraw_.filter(({ op }) => op === 'T').map(({ text }) => text.replaceAll('\\\\', '\\'));
    const nameOf = (id) => linesOf(objects[id]).at(-1);
    return {
      vertices: objects.filter((object) => !object.nodes).map(linesOf),
      edges: edges.map(({ tail, head }) => `${nameOf(tail)} > ${nameOf(head)}`).sort(),
    };
  }

  test('has an edge for each use of a value, into subgraphs too', async () => {
    expect((await drawn(branching)).edges).toEqual(
      [
        'x > before',
        'before > yes',
        'yes > a',
        'a > choice',
        'x > no',
        'no > b',
        'b > choice',
        'flag > choice',
        'choice > y',
      ].sort(),
    );
  });

  test.each(['a"]; b -> c; d [label="', 'end\\', '\\N \\l', '<b>&lt;</b>', '{a|b}', 'zwölf 🐦'])(
    'shows %j as text',
    async (name) => {
      const model = writeModel({
        inputs: { [name]: ['float32', [name]] },
        nodes: [named(name, 'Neg', [name], 'y')],
        outputs: { y: 'float32' },
      });
      expect((await drawn(model)).vertices).toEqual([[name], ['Neg', name], ['y']]);
    },
  );
});
