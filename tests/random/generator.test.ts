// The generator itself: a silent fault in it would let the engine's faults through.
import { decode, encode } from '../support/onnx-schema.ts';
import { loadOracle } from '../support/oracle.ts';
import { Draft } from './draft.ts';
import { generate, STEPS } from './generate.ts';
import { findFault, show, shrink, toModel } from './trial.ts';

async function fitsSomewhere(step) {
  for (let seed = 0; seed < 200; seed++) {
    const g = new Draft(seed);
    const x = g.input(
      'float32',
      g.pick([
        [1, 6, 5],
        [2, 4, 3, 5],
      ]),
    );
    g.visible.push(x);
    if (await g.attempt(step, x)) return true;
  }
  return false;
}

test('every step can be taken', async () => {
  const unreachable = [];
  for (const [name, step] of STEPS) if (!(await fitsSomewhere(step))) unreachable.push(name);
  expect(unreachable).toEqual([]);
});

test('a seed always gives the same model', async () => {
  const [first, second] = [await generate(7), await generate(7)];
  expect(toModel(second.trial)).toEqual(toModel(first.trial));
});

test('ONNX Runtime gives the same results for a whole graph as node by node', async () => {
  const faults = [];
  for (let seed = 0; seed < 40; seed++) {
    faults.push(await findFault((await generate(seed)).trial, loadOracle));
  }
  // Its shape inference refuses a few graphs that its kernels run.
  const isRefusal = (fault) => /^load:.*InferenceError|must have the shape set/.test(fault);
  expect(faults.filter((fault) => fault && !isRefusal(fault))).toEqual([]);
  expect(faults.filter(isRefusal).length).toBeLessThan(3);
});

test('each kind of control flow turns up inside a loop', async () => {
  const inner = new Set();
  const visit = (nodes, isNested) => {
    for (const { op, attributes } of nodes) {
      const graphs = Object.values(attributes).filter((each) => each?.nodes);
      if (isNested && graphs.length > 0) inner.add(op);
      for (const graph of graphs) visit(graph.nodes, true);
    }
  };
  const { Loop } = Object.fromEntries(STEPS);
  for (let seed = 0; seed < 300 && inner.size < 3; seed++) {
    const g = new Draft(seed);
    g.visible.push(g.input('float32', [2, 3]));
    await g.attempt(Loop, g.visible[0]);
    visit(g.nodes, false);
  }
  expect([...inner].sort()).toEqual(['If', 'Loop', 'Scan']);
});

test('an error of two parts in a thousand is found, and shrunk to its node', async () => {
  const g = new Draft(1);
  const [x, w] = [g.input('float32', [4, 9]), g.input('float32', [9, 5])];
  const scaled = await g.op('Elu', [await g.op('MatMul', [x, w])]);
  const trial = { ...g, outputs: [await g.op('Neg', [scaled])] };
  const loadFaulty = (bytes) => {
    const model = decode('Model', bytes);
    const elu = model.graph.nodes.find(({ op }) => op === 'Elu');
    elu?.attributes.push({ name: 'alpha', type: 1, float: 1.002 });
    return loadOracle(encode('Model', model));
  };
  expect(await findFault(trial, loadFaulty)).toMatch('run 0');
  const small = await shrink(trial, loadFaulty);
  expect(small.nodes.map(({ op }) => op)).toEqual(['Elu']);
  expect(show(small)).toMatch('Elu(');
});

test('a step across a discontinuity is refused where rounding could decide it', async () => {
  const g = new Draft(1);
  const x = g.input('float32', [4], [3, 3]);
  const floor = (_, value) => g.op('Floor', [value]);
  expect(await g.attempt(floor, x)).toBeDefined();
  expect(await g.attempt(floor, await g.op('Div', [x, x]))).toBeUndefined();
});
