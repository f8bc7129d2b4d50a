// Ten times the nodes, trips or weights should take about ten times as long, at load and at run.
import { parseArgs } from 'node:util';
import { load } from 'siskin';
import { runScript, ScriptError } from '../scripts/command.ts';
import { formatTable } from '../scripts/table.ts';
import { filled } from '../tests/endurance/workloads.ts';
import { type Graph, node, writeModel } from '../tests/support/onnx-writer.ts';
import { scalar } from '../tests/support/tensors.ts';
import { parseCount } from './options.ts';

const REPEATS = 5;
const MOST_GROWTH = 15;

const range = (count: number) => Array.from({ length: count }, (_, i) => i);

/** `count` nodes in a row, each made from the names of its operand and its result. */
function chain(
  count: number,
  step: (from: string, to: string, i: number) => Graph['nodes'][0],
): Graph {
  const name = (i: number) => (i === 0 ? 'x' : i === count ? 'y' : `v${i}`);
  return {
    initializers: { c: scalar('float32', 1.0001), w: filled(8, 8) },
    nodes: range(count).map((i) => step(name(i), name(i + 1), i)),
    outputs: { y: 'float32' },
  };
}

const graphs: Record<string, (count: number) => Graph> = {
  'fusable nodes': (count) =>
    chain(count, (from, to, i) => node(i % 2 ? 'Add' : 'Mul', [from, 'c'], to)),
  'nodes that fold into one product': (count) =>
    chain(count, (from, to, i) =>
      node(i === 0 ? 'MatMul' : 'Mul', [from, i === 0 ? 'w' : 'c'], to),
    ),
  'unfusable nodes': (count) =>
    chain(count, (from, to, i) =>
      i % 2 ? node('Softmax', [from], to) : node('MatMul', [from, 'w'], to),
    ),
  'values alive at once': (count) => {
    const { nodes, ...rest } = chain(count, (from, to) => node('Softmax', [from], to));
    const all = nodes.flatMap(({ outputs }) => outputs);
    return {
      ...rest,
      nodes: [...nodes, node('Concat', all, 'all', { axis: 0 })],
      outputs: { all: 'float32' },
    };
  },
  'loop trips': (count) => {
    const body: Graph = {
      inputs: { trip: ['int64', []], go: ['bool', []], a: ['float32', [1, 8]] },
      nodes: [node('Identity', ['go'], 'on'), node('Tanh', ['a'], 'b'), node('Neg', ['a'], 'each')],
      outputs: { on: 'bool', b: 'float32', each: 'float32' },
    };
    return {
      initializers: { trips: scalar('int64', 10 * count) },
      nodes: [node('Loop', ['trips', '', 'x'], ['last', 'y'], { body })],
      outputs: { y: 'float32' },
    };
  },
  // 49 and 490 MB. A small one that fits the processor's cache would measure the cache.
  weights: (count) => ({
    initializers: { first: filled(8, 1024), w: filled(1024, 6 * count) },
    nodes: [node('MatMul', ['x', 'first'], 'wide'), node('MatMul', ['wide', 'w'], 'y')],
    outputs: { y: 'float32' },
  }),
};

/** The best times of the load, of the first run, which plans, and of the later ones. */
async function millisecondsOf(graph: Graph): Promise<number[]> {
  const bytes = writeModel({ ...graph, inputs: { x: ['float32', [1, 8]] } });
  const inputs = { x: new Float32Array(8).fill(0.5) };
  let best = [Infinity, Infinity, Infinity];
  for (const _ of range(REPEATS)) {
    const marks = [performance.now()];
    const model = await load(bytes, { worker: false, threads: 1 });
    for (const _ of range(1 + REPEATS)) {
      marks.push(performance.now());
      model.runSync(inputs);
    }
    marks.push(performance.now());
    model.dispose();
    const times = marks.slice(1).map((mark, i) => mark - (marks[i] as number));
    best = best.map((ms, i) => Math.min(ms, ...times.slice(i, i < 2 ? i + 1 : undefined)));
  }
  return best;
}

await runScript(async () => {
  const rows = [];
  const { values, positionals: words } = parseArgs({
    options: { from: { type: 'string', default: '2000' }, 'no-build': { type: 'boolean' } },
    allowPositionals: true,
  });
  const count = parseCount('--from', values.from);
  let worst = 0;
  for (const [name, graph] of Object.entries(graphs)) {
    if (words.length > 0 && !words.some((word) => name.includes(word))) continue;
    const large = await millisecondsOf(graph(10 * count));
    const small = await millisecondsOf(graph(count));
    const growth = large.map((ms, i) => ms / (small[i] as number));
    worst = Math.max(worst, ...growth);
    rows.push([name, ...large.flatMap((ms, i) => [ms.toFixed(1), `${growth[i]?.toFixed(1)}×`])]);
  }
  const stages = ['load', 'first run', 'later run'].flatMap((stage) => [`${stage} ms`, 'growth']);
  console.log(formatTable(['ten times the', ...stages], rows));
  if (worst > MOST_GROWTH) throw new ScriptError(`A time grew over ${MOST_GROWTH} times.`);
});
