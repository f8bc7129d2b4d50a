// If, Loop and Scan, whose bodies are random graphs that read outer values. What is expected of
// them comes from running the body's nodes trip by trip.
import { scalar, type Tensor, tensor } from '../../support/tensors.ts';
import { type Binding, type Draft, need } from '../draft.ts';
import { flag, integers, number, someAxis, times, weights, written } from '../operands.ts';
import { assembled, isFixed, RUNS, sameShape, Value } from '../value.ts';
import { reduced } from './reductions.ts';
import { lengthOf } from './shapes.ts';

type Grow = (g: Draft, x: Value, count: number) => Promise<Value>;

const MOST_TRIPS = 3;
const MOST_ELEMENTS_IN_LOOP = 4000;

const numberIn = (value: Value, run: number) => Number(value.runs[run].data[0]);
const always = (constant: Tensor) => new Value(RUNS.map(() => constant));
const isPositive = async (g, x) =>
  g.op('Greater', [await reduced(g, 'ReduceMean', x, undefined, 0), number(g, 0)]);

const CONDITIONS = [
  (g) => g.input('bool', g.pick([[], [1]])),
  (g) => weights(g, [], [0, 1], 'bool'),
  async (g, x) => {
    const axis = someAxis(g, x);
    return g.op('Equal', [await lengthOf(g, x, axis), integers(g, [x.runs[0].shape[axis]])]);
  },
  (g, x) => {
    need(x.dtype === 'float32');
    return isPositive(g, x);
  },
];

async function branch(g: Draft, x: Value, grow: Grow) {
  const condition = await g.pick(CONDITIONS)(g, x);
  const body = () => g.scope([], async () => [await grow(g, x, g.int(0, 2))]);
  const [yes, no] = [await body(), await body()];
  const [[a], [b]] = [yes.results, no.results];
  need(a.dtype === b.dtype && a.rank === b.rank);
  need(g.opset >= 11 || sameShape(a.shape, b.shape));
  const node = g.node('If', [condition], { then_branch: yes.graph, else_branch: no.graph });
  const [result] = await g.record([node], async (bound) => {
    const [[ifTrue], [ifFalse]] = [await yes.call(bound), await no.call(bound)];
    return [assembled((of, run) => of(numberIn(bound(condition), run) ? ifTrue : ifFalse))];
  });
  return result;
}

/** Joins tensors along a new axis. */
function stack(parts: Tensor[], axis: number) {
  const [{ dtype, shape }] = parts;
  const inner = shape.slice(axis).reduce((count, size) => count * size, 1);
  const elements = times(parts[0].data.length / inner, (row) =>
    parts.flatMap(({ data }) => [...data.subarray(row * inner, (row + 1) * inner)]),
  );
  return tensor(dtype, shape.toSpliced(axis, 0, parts.length), elements.flat());
}

/** The next state, of the same shape, and something to stack. */
async function advance(g: Draft, state: Value, grow: Grow) {
  g.visible.push(state);
  // Work that is the same in each trip, for the optimizer to hoist.
  if (g.chance(0.4)) await grow(g, g.pick(g.visible), 1);
  const y = await grow(g, state, g.int(1, 2));
  need(y.dtype === 'float32' && !y.isEmpty);
  if (sameShape(y.shape, state.shape)) return [y, g.pick([y, state])];
  const mean = y.rank === 0 ? y : await reduced(g, 'ReduceMean', y, undefined, 0);
  return [await g.op('Sub', [state, mean]), y];
}

function needSmall(g: Draft, x: Value) {
  need(g.opset >= 9 && x.dtype === 'float32' && !x.isEmpty && !x.hasNaN);
  need(x.runs.every(({ data }) => data.length <= MOST_ELEMENTS_IN_LOOP));
}

async function loop(g: Draft, x: Value, grow: Grow) {
  needSmall(g, x);
  const [stacks, extendsList] = [g.chance(), x.rank > 0 && g.opset >= 11 && g.chance(0.3)];
  const ends = g.pick(['by count', 'by count', 'by condition', 'by either']);
  // The shape that no trips stack is in tests/cases.
  const count =
    ends === 'by condition' ? undefined : weights(g, [], [Number(stacks), MOST_TRIPS], 'int64');
  const begins = ends === 'by count' ? undefined : weights(g, [], [Number(stacks), 1], 'bool');
  const initial = extendsList ? [x, x] : [x];
  const counters = (trip) => [scalar('int64', trip), scalar('bool', 1)].map(always);

  const body = await g.scope([...counters(0), ...initial], async (trip, holds, state, list) => {
    const start = g.chance(0.3)
      ? await g.op('Add', [state, await g.op('Cast', [trip], { to: 1 })])
      : state;
    const [next, each] = await advance(g, start, grow);
    let goesOn = holds;
    if (ends === 'by either') goesOn = await isPositive(g, next);
    if (ends === 'by condition')
      goesOn = await g.op('Less', [trip, g.input('int64', [], [0, MOST_TRIPS - 1])]);
    const longer = list && (await g.op('Concat', [list, next], { axis: someAxis(g, x) }));
    return [goesOn, next, longer, stacks && each].filter(Boolean);
  });
  for (const name of Object.keys(body.graph.inputs).slice(0, 2))
    body.graph.inputs[name] = [body.graph.inputs[name], []];

  const evaluate = async (bound: Binding) => {
    const trips = RUNS.map(() => 0);
    const history = [[begins ? bound(begins) : counters(0)[1], ...initial.map(bound)]];
    for (let trip = 0; trip < MOST_TRIPS; trip++) {
      const [holds, ...carried] = history[trip];
      const going = RUNS.filter(
        (run) =>
          trips[run] === trip &&
          numberIn(holds, run) &&
          (!count || trip < numberIn(bound(count), run)),
      );
      if (going.length === 0) break;
      for (const run of going) trips[run]++;
      history.push(await body.call(bound, [...counters(trip), ...carried]));
    }
    const last = initial.map((_, i) => assembled((of, run) => of(history[trips[run]][1 + i])));
    if (!stacks) return last;
    return [
      ...last,
      assembled((of, run) =>
        stack(
          times(trips[run], (i) => of(history[i + 1].at(-1))),
          0,
        ),
      ),
    ];
  };
  const node = g.node(
    'Loop',
    [count, begins, ...initial],
    { body: body.graph },
    body.results.length - 1,
  );
  return g.pick(await g.record([node], evaluate));
}

async function scan(g: Draft, x: Value, grow: Grow) {
  needSmall(g, x);
  const axis = someAxis(g, x, (size) => isFixed(size) && size <= MOST_TRIPS + 1);
  const [readsBack, writesBack] = [flag(g), flag(g)];
  const slices = await g.scope([], async () => {
    const all = [];
    for (let i = 0; i < x.shape[axis]; i++)
      all.push(await g.op('Gather', [x, number(g, i, 'int64')], { axis }));
    return readsBack ? all.reverse() : all;
  });
  const initial = weights(g, slices.results[0].shape);
  const body = await g.scope([initial, slices.results[0]], async (state, slice) => {
    g.visible.push(slice);
    return advance(g, await g.op(g.pick(['Add', 'Mul', 'Max']), [state, slice]), grow);
  });
  const rank = body.results[1].rank + 1;
  const place = g.int(0, rank - 1);

  const evaluate = async (bound: Binding) => {
    let state = bound(initial);
    const parts = [];
    for (const slice of await slices.call(bound)) {
      const [next, each] = await body.call(bound, [state, slice]);
      state = next;
      parts.push(each);
    }
    if (writesBack) parts.reverse();
    return [state, assembled((of) => stack(parts.map(of), place))];
  };
  const attributes = {
    body: body.graph,
    num_scan_inputs: 1,
    scan_input_axes: [written(g, axis, x.rank)],
    scan_input_directions: readsBack === undefined ? undefined : [readsBack],
    scan_output_axes: [written(g, place, rank)],
    scan_output_directions: writesBack === undefined ? undefined : [writesBack],
  };
  return g.pick(await g.record([g.node('Scan', [initial, x], attributes, 2)], evaluate));
}

export function controlSteps(grow: Grow) {
  const growOrNest: Grow = async (g, x, count) =>
    (g.chance(0.15) && (await g.attempt(g.pick(Object.values(steps)), x))) || grow(g, x, count);
  const steps = {
    If: (g, x) => branch(g, x, growOrNest),
    Loop: (g, x) => loop(g, x, growOrNest),
    Scan: (g, x) => scan(g, x, growOrNest),
  };
  return steps;
}
