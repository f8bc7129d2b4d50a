// The caller's own operators.
import { describe, expect, test } from '@jest/globals';
import { convert, inspect } from 'siskin';
import { createBuilder } from 'siskin/builder';
import { float, node, writeModel } from '../support/onnx-writer.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';
import { addModel } from './models.ts';
import { expectAdds, expectFailure, open, SETUPS } from './setups.ts';

const modelOf = (nodes, outputs = ['y']) =>
  writeModel({
    opset: { '': 17, 'com.acme': 1 },
    inputs: { x: ['float32', ['n']] },
    nodes,
    outputs: Object.fromEntries(outputs.map((name) => [name, null])),
  });

/** y = |3 × -x| */
const between = modelOf([
  node('Neg', ['x'], 'a'),
  node('com.acme.Op', ['a'], 'b', { by: 3 }),
  node('Abs', ['b'], 'y'),
]);
const same = (inputs) => inputs;
const times = ([x], { by }) => [{ ...x, data: x.data.map((each) => each * by) }];
const later =
  (work) =>
  (...given) =>
    new Promise(setImmediate).then(() => work(...given));
const floats = (...values) => vector('float32', values);

describe.each(SETUPS)('$name', ({ options }) => {
  const openWith = (source, run, outputs = same) =>
    open(source, { ...options, customOps: { 'com.acme.Op': { outputs, run } } });

  test.each([
    ['at once', times, same],
    ['with promises', later(times), later(same)],
  ])('an operator that answers %s serves overlapping runs of any length', async (_, ...both) => {
    const model = await openWith(between, ...both);
    expect(await Promise.all([model.run({ x: [1, -2] }), model.run({ x: [4] })])).toEqual([
      { y: floats(3, 6) },
      { y: floats(12) },
    ]);
  });

  test('it gets its attributes, null for an absent input, and gives several types', async () => {
    const attributes = { count: 2, gain: float(0.5), mode: 'fast', axes: [1, 2], tags: ['a', 'b'] };
    const table = tensor('int32', [1, 2], [7, 8]);
    const file = modelOf(
      [node('com.acme.Op', ['x', '', 'x'], ['y', 'z'], { ...attributes, table })],
      ['y', 'z'],
    );
    const seen = [];
    const record =
      (result) =>
      (...given) =>
        seen.push(given) && result;
    const results = [vector('int64', [2n ** 60n]), vector('string', ['zwölf'])];
    const types = results.map(({ dtype, shape }) => ({ dtype, shape }));
    const model = await openWith(file, record(results), record(types));
    expect(model.outputs).toMatchObject(types);
    expect(await model.run({ x: [5] })).toEqual({ y: results[0], z: results[1] });
    const given = { ...attributes, gain: 0.5, table };
    const type = { dtype: 'float32', shape: [null] };
    expect(seen).toEqual([
      [[type, null, type], given],
      [[floats(5), null, floats(5)], given],
    ]);
  });

  test('the data may decide a size that outputs() leaves open', async () => {
    const model = await openWith(between, ([x]) => [floats(...x.data.filter((each) => each < 0))]);
    expect(await model.run({ x: [1, -2, 3] })).toEqual({ y: floats(1, 3) });
    expect(await model.run({ x: [-1, -2, -3] })).toEqual({ y: floats() });
  });

  test('its inputs are copies, which it may change and keep', async () => {
    const kept = [];
    const file = modelOf([node('com.acme.Op', ['x'], 'a'), node('Add', ['a', 'x'], 'y')]);
    const model = await openWith(file, ([x]) => {
      x.data[0] = 100;
      kept.push(x);
      return [x];
    });
    expect(await model.run({ x: [1, 2] })).toEqual({ y: floats(101, 4) });
    await model.run({ x: [3, 4] });
    expect(kept).toEqual([floats(100, 2), floats(100, 4)]);
  });

  test('it runs on each trip of a loop, also with only constants for inputs', async () => {
    const b = await createBuilder();
    const loop = b.loop();
    loop.tripLimit(b.input('trips', { dataType: 'int32', shape: [] }));
    const outputs = [{ dataType: 'float32', shape: [] }];
    const total = loop.recurrence(b.constant('float32', 1));
    total.next(b.custom('com.acme.Op', [total.value], { outputs, attributes: { by: 2 } })[0]);
    const [fixed] = b.custom('com.acme.Op', [b.constant('float32', 2)], {
      outputs,
      attributes: { by: 0.25 },
    });
    const model = await openWith(b.build({ y: loop.output(total.value), fixed }), later(times));
    expect(await model.run({ trips: [10] })).toEqual({
      y: scalar('float32', 1024),
      fixed: scalar('float32', 0.5),
    });
  });

  const fault = new Error('out of ink');
  const failing = () => {
    throw fault;
  };

  test.each([
    ['throws', failing, 'out of ink'],
    ['rejects', later(failing), 'out of ink'],
    ['gives nothing', () => {}, 'output 0'],
    ['gives too few outputs', () => [], '0 outputs, not 1'],
    ['gives too many outputs', ([x]) => [x, x], '2 outputs, not 1'],
    ['gives another type', () => [vector('int32', [1])], 'int32'],
    ['gives another rank', () => [tensor('float32', [1, 1], [1])], '[1,1]'],
    ['gives too few elements', () => [tensor('float32', [3], [1])], 'com.acme.Op'],
  ])('where it %s, that run alone fails', async (_, wrong, words) => {
    const answers = [wrong, times];
    const model = await openWith(between, (...given) => answers.shift()(...given));
    const [failed, next] = [model.run({ x: [1] }), model.run({ x: [2] })];
    await expectFailure(failed, 'RUN_FAILED', /com.acme.Op|node "b"/, words);
    expect(await next).toEqual({ y: floats(6) });
  });

  test("the error's cause is what it threw", async () => {
    const model = await openWith(between, failing);
    expect((await expectFailure(model.run({ x: [1] }), 'RUN_FAILED')).cause).toBe(fault);
  });

  test.each([
    ['throws', failing, 'out of ink'],
    ['gives no type', () => [{}], 'needs a dtype'],
    ['gives an unknown type', () => [{ dtype: 'float', shape: [1] }], 'float'],
    ['gives no output', () => [], 'Op'],
  ])('where outputs() %s, the load fails', (_, outputs, words) =>
    expectFailure(openWith(between, times, outputs), 'INVALID_MODEL', words),
  );

  test('while it waits, other models run, and an abort or a disposal ends the run', async () => {
    let onCall = (_answer) => {};
    const called = () =>
      new Promise((resolve) => {
        onCall = resolve;
      });
    const model = await openWith(between, () => new Promise((answer) => onCall(answer)));
    const controller = new AbortController();
    let call = called();
    const aborted = model.run({ x: [1] }, { signal: controller.signal });
    const answerLate = await call;
    await expectAdds(await open(addModel, options));
    controller.abort();
    await expectFailure(aborted, 'ABORTED');

    call = called();
    const next = model.run({ x: [1] });
    const answer = await call;
    answerLate([floats(1)]);
    await new Promise(setImmediate);
    answer([floats(2)]);
    expect(await next).toEqual({ y: floats(2) });

    call = called();
    const disposed = model.run({ x: [1] });
    await call;
    model.dispose();
    await expectFailure(disposed, 'DISPOSED');
  });

  test('it may run another model, and works in a stream and a profile', async () => {
    const adder = await open(addModel, options);
    const model = await openWith(between, async ([x]) => [(await adder.run({ a: x, b: x })).sum]);
    const stream = model.stream({ carry: { x: 'y' }, initial: { x: [1, 2] } });
    await stream.run({});
    expect(await stream.run({}, { outputs: ['y'] })).toEqual({ y: floats(4, 8) });
    const { steps } = await model.profile({ x: [1, 2] });
    expect(steps.map(({ op }) => op)).toEqual(['Unary', 'HostCall', 'Unary']);
  });

  test("it takes the place of an operator of Siskin's", async () => {
    const customOps = { Neg: { outputs: same, run: (inputs) => times(inputs, { by: 5 }) } };
    const model = await open(modelOf([node('Neg', ['x'], 'y')]), { ...options, customOps });
    expect(await model.run({ x: [1] })).toEqual({ y: floats(5) });
  });

  if (options.worker) return;

  test('runSync calls it, and refuses a promise', async () => {
    const answers = [times, later(times), later(failing), times];
    const model = await openWith(between, (...given) => answers.shift()(...given));
    const run = () => model.runSync({ x: [1] });
    expect(run()).toEqual({ y: floats(3) });
    await expectFailure(run, 'RUN_FAILED', 'runSync cannot wait');
    await expectFailure(run, 'RUN_FAILED', 'runSync cannot wait');
    expect(run()).toEqual({ y: floats(3) });
  });

  test.each(['run', 'runSync'])('under %s it cannot run its own model', async (call) => {
    const model = await openWith(between, ([x]) => [model.runSync({ x }).y]);
    await expectFailure(() => model[call]({ x: [3] }), 'RUN_FAILED', 'cannot run its own model');
  });
});

describe.each([true, false])('with worker: %s', (worker) => {
  test('a model is refused without its operator, and inspect shows the types with it', async () => {
    await expectFailure(open(between, { worker }), 'UNSUPPORTED', 'com.acme.Op', 'customOps');
    const outputs = later(() => [{ dtype: 'int8', shape: [7] }]);
    const customOps = { 'com.acme.Op': { outputs, run: same } };
    const { unsupported, values } = await inspect(between, { worker, customOps });
    expect(unsupported).toEqual([]);
    expect(values.find(({ name }) => name === 'y')).toMatchObject({ dtype: 'int8', shape: [7] });
  });

  test('a model that has one is inlined, saved and loaded', async () => {
    const options = { worker, customOps: { 'com.acme.Op': { outputs: same, run: times } } };
    const b = await createBuilder();
    const x = b.input('x', { dataType: 'float32', shape: [2] });
    const graph = b.build({ y: b.neg((await b.call(between, { x }, options)).y) });
    for (const file of [graph, await convert(graph, options)]) {
      expect(await (await open(file, options)).run({ x: [1, -2] })).toEqual({ y: floats(-3, -6) });
    }
  });
});

test.each([[[]], [{ 'com.acme.Op': same }], [{ 'com.acme.Op': { run: same } }]])(
  'the option %j is refused',
  (customOps) => expectFailure(open(between, { customOps }), 'INVALID_INPUT', 'customOps'),
);
