// Loops, branches and inlined models.
import { describe, expect, test } from '@jest/globals';
import { convert, inspect, load } from 'siskin';
import { createBuilder } from 'siskin/builder';
import { tensorDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { scalar, vector } from '../support/tensors.ts';
import {
  at,
  expectResults,
  floats,
  int32,
  mapped,
  noise,
  runGraph,
  sum,
  tabulate,
} from './compute.ts';

const whole = (value) => scalar('int32', value);
const rows = floats([3, 2], [1, 2, 3, 4, 5, 6]);
const failsTheRun = (promise) => expect(promise).rejects.toMatchObject({ code: 'RUN_FAILED' });

function runningSum(b, xs, count, along = {}) {
  const loop = b.loop();
  loop.tripLimit(count, 'count');
  const item = loop.iterator(xs, along);
  const total = loop.recurrence(b.expand(b.constant('float32', 0), item.shape));
  total.next(b.add(total.value, item));
  return { loop, item, total };
}

describe('a counted loop', () => {
  const outputs = (b, xs, count, length) => {
    const { loop, item, total } = runningSum(b, xs, count);
    return [
      loop.output(total.value, 'last'),
      loop.output(total.value, 'concatenate'),
      loop.output(item, 'reverse', { length }),
      loop.output(item, 'concatenate', { axis: 1, length: b.constant('int32', 3) }),
    ];
  };

  test('gives the last value, and stacks what each trip saw, with zeros up to the length', () =>
    expectResults([rows, whole(2), whole(4)], outputs, [
      floats([2], [4, 6]),
      floats([2, 2], [0, 0, 1, 2]),
      floats([4, 2], [3, 4, 1, 2, 0, 0, 0, 0]),
      floats([2, 3], [1, 3, 0, 2, 4, 0]),
    ]));

  test.each([0, -3])('with the count %i gives the initial value', (count) =>
    expectResults([rows, whole(count), whole(1)], outputs, [
      floats([2], [0, 0]),
      floats([0, 2], []),
      floats([1, 2], [0, 0]),
      floats([2, 3], [0, 0, 0, 0, 0, 0]),
    ]),
  );

  test('iterates backwards from the count, along any axis', () =>
    expectResults(
      [floats([2, 3], [1, 2, 3, 4, 5, 6]), whole(2)],
      (b, xs, count) => {
        const { loop, item } = runningSum(b, xs, count, { axis: 1, reverse: true });
        return loop.output(item, 'concatenate');
      },
      floats([2, 2], [2, 5, 1, 4]),
    ));

  test.each([
    ['an iterator goes past the end', 4, 9, false],
    ['a reverse iterator starts past the end', 4, 9, true],
    ['a length is less than the trips', 3, 2, false],
  ])('fails the run where %s', async (_, trips, size, reverse) => {
    for (const asConstants of [false, true]) {
      const b = await createBuilder();
      const inputs = {
        xs: rows,
        ...(!asConstants && { count: whole(trips), length: whole(size) }),
      };
      const number = (name, value) =>
        asConstants ? b.constant('int32', value) : b.input(name, { dataType: 'int32', shape: [] });
      const xs = b.input('xs', { dataType: 'float32', shape: [3, 2] });
      const { loop, item } = runningSum(b, xs, number('count', trips), { reverse });
      const graph = b.build({
        y: loop.output(item, 'concatenate', { length: number('length', size) }),
      });
      for (const optimize of [true, false])
        await failsTheRun(runGraph(graph, inputs, { optimize }));
    }
  });

  test('steps all recurrences together', () =>
    expectResults(
      [whole(10)],
      (b, count) => {
        const loop = b.loop();
        loop.tripLimit(count);
        const [p, q] = [0, 1].map((value) => loop.recurrence(b.constant('int32', value)));
        p.next(q.value);
        q.next(b.add(p.value, q.value));
        return [loop.output(p.value, 'last'), loop.output(q.value, 'last')];
      },
      [whole(55), whole(89)],
    ));

  test('may grow a recurrence along an open dimension', () =>
    expectResults(
      [floats([1], [1])],
      (b, start) => {
        const loop = b.loop();
        loop.tripLimit(b.constant('int32', 2));
        const list = loop.recurrence(start, { shape: [null] });
        list.next(b.concat([list.value, b.linear(list.value, { alpha: 3 })], 0));
        return loop.output(list.value, 'last');
      },
      floats([4], [1, 3, 3, 9]),
    ));
});

describe("an iterator's product with fixed weights", () => {
  const all = (b, xs, axis) => b.dimension(xs, axis);
  test.each([
    ['moves out of the loop', true, {}],
    ['moves out for a reverse iterator on a middle axis', true, { axis: 1, reverse: true }],
    ['moves out with no trip at all', true, { shape: [0, 3, 3] }],
    ['stays for the last axis', false, { axis: 2 }],
    ['stays where the count is less', false, { count: (b) => b.constant('int32', 2), trips: 2 }],
    ['stays where a condition may end the loop', false, { hasCondition: true }],
    ['stays where it is far larger than the input', false, { columns: 40 }],
  ])('%s', async (_, moves, options) => {
    const { shape = [3, 3, 3], axis = 0, reverse = false, columns = 5, count = all } = options;
    const [x, w, c] = [noise(shape), noise([columns, 3]), noise([columns])];
    const trips = options.trips ?? shape[axis];
    const b = await createBuilder();
    const xs = b.input('xs', { dataType: 'float32', shape: ['n', 3, 3] });
    const loop = b.loop();
    loop.tripLimit(count(b, xs, axis));
    const item = loop.iterator(xs, { axis, reverse });
    if (options.hasCondition)
      loop.tripLimit(b.lesser(b.reduceMax(item), b.constant('float32', 9)), 'while');
    const product = b.gemm(item, b.constant(w), { c: b.constant(c), bTranspose: true });
    const graph = b.build({ y: loop.output(product, 'concatenate') });

    const { nodes } = await inspect(graph, { stage: 'optimized', worker: false });
    expect(nodes.some(({ op }) => op === 'MatMul')).toBe(moves);
    const expected = tabulate([trips, 3, columns], (trip, i, j) => {
      const place = (k) => [i, k].toSpliced(axis, 0, reverse ? trips - 1 - trip : trip);
      return at(c, j) + sum(3, (k) => at(x, ...place(k)) * at(w, j, k));
    });
    const { y } = await runGraph(graph, { xs: x });
    expect(tensorDifference(y, expected, { atol: 1e-5 })).toBeUndefined();
  });
});

describe('a while loop', () => {
  const doubling = (b, limit, count) => {
    const loop = b.loop();
    const power = loop.recurrence(b.constant('int32', 1));
    power.next(b.add(power.value, power.value));
    loop.tripLimit(b.lesser(power.value, limit), 'while');
    if (count) loop.tripLimit(count, 'count');
    return [loop.output(power.value, 'last'), loop.output(power.value, 'concatenate')];
  };

  test.each([
    ['the condition fails', [10], 16, [1, 2, 4, 8]],
    ['it fails at once', [1], 1, []],
    ['the count comes first', [10, 2], 4, [1, 2]],
    ['the condition comes first', [3, 9], 4, [1, 2]],
  ])('ends where %s', (_, limits, last, seen) =>
    expectResults(limits.map(whole), doubling, [whole(last), vector('int32', seen)]),
  );

  test.each([
    [
      [5, 4, -1, 9],
      [5, 4],
    ],
    [
      [5, 4, 3, 9],
      [5, 4, 3, 9],
    ],
  ])("tests each trip's own item of %j, and none past the count", (items, seen) =>
    expectResults(
      [vector('int32', items)],
      (b, xs) => {
        const loop = b.loop();
        const item = loop.iterator(xs);
        loop.tripLimit(b.dimension(xs, 0), 'count');
        loop.tripLimit(b.greater(item, b.constant('int32', 0)), 'while');
        return loop.output(item, 'concatenate');
      },
      vector('int32', seen),
    ),
  );

  test.each([true, false])(
    'that never ends is stopped by a signal, with worker: %s',
    async (worker) => {
      const b = await createBuilder();
      const [last] = doubling(b, b.input('limit', { dataType: 'int32', shape: [] }));
      const model = await load(b.build({ last }), { worker });
      // The doubling wraps to 0 before it gets there.
      const endless = model.run({ limit: [2 ** 31 - 1] }, { signal: AbortSignal.timeout(30) });
      await expect(endless).rejects.toMatchObject({ code: 'ABORTED' });
      expect(await model.run({ limit: [3] })).toEqual({ last: whole(4) });
      model.dispose();
    },
  );

  test('does not read an iterator for the trip that it does not take', () =>
    expectResults(
      [rows],
      (b, xs) => {
        const loop = b.loop();
        const trip = loop.recurrence(b.constant('int32', 0));
        trip.next(b.add(trip.value, b.constant('int32', 1)));
        loop.tripLimit(b.lesser(trip.value, b.constant('int32', 3)), 'while');
        return loop.output(loop.iterator(xs), 'concatenate');
      },
      rows,
    ));
});

describe('nesting', () => {
  test("a loop that reads another's values is inside it, whichever was made first", () => {
    const matrix = noise([4, 5]);
    return expectResults(
      [matrix],
      (b, xs) => {
        const [inner, outer] = [b.loop(), b.loop()];
        outer.tripLimit(b.dimension(xs, 0));
        const count = outer.recurrence(b.constant('int32', 1));
        count.next(b.add(count.value, b.constant('int32', 1)));
        inner.tripLimit(count.value);
        const total = inner.recurrence(b.constant('float32', 0));
        total.next(b.add(total.value, inner.iterator(outer.iterator(xs))));
        return outer.output(inner.output(total.value, 'last'), 'concatenate');
      },
      tabulate([4], (i) => sum(i + 1, (j) => at(matrix, i, j))),
      { open: [0] },
    );
  });

  test('a branch inside a while loop counts the steps of Collatz', () =>
    expectResults(
      [whole(27)],
      (b, start) => {
        const [one, two, three] = [1, 2, 3].map((value) => b.constant('int32', value));
        const loop = b.loop();
        const [n, steps] = [loop.recurrence(start), loop.recurrence(b.sub(one, one))];
        const half = b.div(n.value, two);
        const [next] = b.if(
          b.equal(b.mul(half, two), n.value),
          () => [half],
          () => [b.add(b.mul(n.value, three), one)],
        );
        n.next(next);
        steps.next(b.add(steps.value, one));
        loop.tripLimit(b.greater(n.value, one), 'while');
        return loop.output(steps.value, 'last');
      },
      whole(111),
    ));

  test.each([
    [0, [0, 0]],
    [2, [4, 6]],
  ])('a loop inside a branch, with the count %i', (count, total) =>
    expectResults(
      [rows, whole(count)],
      (b, xs, trips) =>
        b.if(
          b.greater(trips, b.constant('int32', 0)),
          () => {
            const { loop, total } = runningSum(b, xs, trips);
            return [loop.output(total.value, 'last')];
          },
          () => [b.constant(floats([2], [0, 0]))],
        ),
      floats([2], total),
    ),
  );
});

test.each([
  [0, -1],
  [4, 3],
])('only the branch that is taken runs, with the divisor %i', (divisor, quotient) =>
  expectResults(
    [whole(12), whole(divisor)],
    (b, p, q) =>
      b.if(
        b.equal(q, b.constant('int32', 0)),
        () => [b.constant('int32', -1), q],
        () => [b.div(p, q), q],
      ),
    [whole(quotient), whole(divisor)],
  ),
);

describe('call', () => {
  const w = noise([2, 2]);
  const dense = writeModel({
    opset: 17,
    inputs: { x: ['float32', ['n', 2]] },
    initializers: { w },
    nodes: [node('MatMul', ['x', 'w'], 'y'), node('Neg', ['y'], 'minus')],
    outputs: { y: 'float32', minus: 'float32' },
  });
  const product = tabulate([3, 2], (i, j) => sum(2, (k) => at(rows, i, k) * at(w, k, j)));

  test('inlines a model, which is optimized as one with what is around it', async () => {
    const b = await createBuilder();
    const x = b.input('x', { dataType: 'float32', shape: ['batch', 2] });
    const { y } = await b.call(dense, { x }, { worker: false });
    expect(y).toEqual({ dataType: 'float32', shape: ['batch', 2] });
    const graph = b.build({ y: b.mul(y, b.constant('float32', 2)) });
    const { nodes } = await inspect(graph, { stage: 'optimized', worker: false });
    expect(nodes.map(({ op }) => op)).toEqual(['MatMul']);
    const result = await runGraph(await convert(graph, { worker: false }), { x: rows });
    expect(result.y.data[5]).toBeCloseTo(2 * at(product, 2, 1), 4);
  });

  test("keeps the model's strings for as long as the graph lives", async () => {
    const model = writeModel({
      inputs: { at: ['int32', [2]] },
      initializers: { words: vector('string', ['1.5', '-20', '3e2']) },
      nodes: [node('Gather', ['words', 'at'], 'word'), node('Cast', ['word'], 'y', { to: 1 })],
      outputs: { y: ['float32', [2]] },
    });
    const b = await createBuilder();
    const { y } = await b.call(model, { at: b.input('at', { dataType: 'int32', shape: [2] }) });
    const result = await runGraph(b.build({ y }), { at: vector('int32', [2, 0]) });
    expect([...result.y.data]).toEqual([300, 1.5]);
  });

  test('works inside a loop', () =>
    expectResults(
      [floats([3, 1, 2], rows.data)],
      async (b, xs) => {
        const loop = b.loop();
        loop.tripLimit(b.constant('int32', 3));
        const { minus } = await b.call(dense, { x: loop.iterator(xs) });
        return b.reshape(loop.output(minus, 'concatenate'), [3, 2]);
      },
      mapped([product], (value) => -value),
    ));

  test('takes a built graph that has a loop and a branch of its own', async () => {
    const inner = await createBuilder();
    const xs = inner.input('xs', { dataType: 'float32', shape: [null, 2] });
    const { loop, total } = runningSum(inner, xs, inner.dimension(xs, 0));
    const last = loop.output(total.value, 'last');
    const isLarge = inner.greater(inner.reduceSum(last), inner.constant('float32', 20));
    const [y] = inner.if(
      isLarge,
      () => [inner.neg(last)],
      () => [last],
    );
    const graph = inner.build({ y });
    await expectResults(
      [rows],
      async (b, given) => (await b.call(graph, { xs: given })).y,
      floats([2], [-9, -12]),
    );
  });

  test("fails the run where an open dimension is not the model's", async () => {
    const b = await createBuilder();
    const { y } = await b.call(dense, {
      x: b.input('x', { dataType: 'float32', shape: ['a', 'b'] }),
    });
    await expect(runGraph(b.build({ y }), { x: noise([2, 3]) })).rejects.toMatchObject({
      name: 'SiskinError',
    });
  });
});

describe('a built graph', () => {
  async function built() {
    const b = await createBuilder();
    const x = b.input('x', { dataType: 'int32', shape: ['n'] });
    b.input('unused', { dataType: 'int32', shape: [1] });
    const data = Int32Array.of(10);
    const ten = b.constant({ dataType: 'int32', shape: [1] }, data);
    data[0] = 0;
    const y = b.neg(b.add(x, ten, { label: 'shifted' }));
    return b.build({ y, again: y, x: y, given: x, ten });
  }

  test('loads many times, in a worker too, and has any operand under any name', async () => {
    const graph = await built();
    for (const worker of [true, true, false]) {
      const model = await load(graph, { worker });
      expect(model.inputs).toEqual([{ name: 'x', dtype: 'int32', shape: ['n'] }]);
      expect(model.outputs[0]).toEqual({ name: 'y', dtype: 'int32', shape: ['n'] });
      const y = int32([2], [-11, -12]);
      expect(await model.run({ x: [1, 2] })).toEqual({
        y,
        again: y,
        x: y,
        given: int32([2], [1, 2]),
        ten: int32([1], [10]),
      });
      model.dispose();
    }
  });

  test("shows the builder's own operators, and gives a labelled value", async () => {
    const graph = await built();
    const seen = [];
    (await inspect(graph)).accept({
      visitAdd: ({ name }) => seen.push(name),
      visitNeg: ({ op }) => seen.push(op),
    });
    expect(seen).toEqual(['shifted', 'neg']);
    const results = await runGraph(graph, { x: [1] }, { outputs: ['shifted'], dims: { n: 1 } });
    expect(results).toEqual({ shifted: int32([1], [11]) });
  });

  test('may be a long chain', async () => {
    const b = await createBuilder();
    const one = b.constant('int32', 1);
    let y = b.input('x', { dataType: 'int32', shape: [] });
    for (let i = 0; i < 3000; i++) y = b.add(y, one);
    expect(await runGraph(b.build({ y }), { x: whole(0) })).toEqual({ y: whole(3000) });
  });
});
