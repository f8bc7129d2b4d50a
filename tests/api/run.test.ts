import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { tensorDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { rotation } from './matrices.js';
import { addModel, POWER, powerModel, twoOutputModel } from './models.ts';
import { expectAdds, expectFailure, open, SETUPS } from './setups.ts';

const endless = { p1: rotation(4096) };

const expectPower = ({ power }, size) =>
  expect(tensorDifference(power, rotation(size, POWER), { rtol: 0, atol: 0 })).toBeUndefined();

describe.each(SETUPS)('$name', ({ options }) => {
  test.each([4, 5000])('inputs of %d are read at once, and outputs never change', async (size) => {
    const model = await open(addModel, options);
    const a = new Float32Array(size);
    const runs = [1, 2, 3].map((value) => model.run({ a: a.fill(value), b: a }));
    expect([a.length, a[0]]).toEqual([size, 3]);
    a.fill(100);
    const sums = (await Promise.all(runs)).map(({ sum }) => [...new Set(sum.data)]);
    expect(sums).toEqual([[2], [4], [6]]);
  });

  test('overlapping calls are served in order, each with the inputs that it was given', async () => {
    const model = await open(powerModel, options);
    const order = [];
    const calls = [400, 3, 200, 7].map(async (size) => {
      const p1 = rotation(size);
      const running = model.run({ p1 });
      p1.data.fill(9);
      p1.shape.fill(1);
      expectPower(await running, size);
      order.push(size);
    });
    await Promise.all(calls);
    expect(order).toEqual([400, 3, 200, 7]);
  });

  test('another model loads, gains threads and runs during a long run', async () => {
    const long = await open(powerModel, { ...options, threads: 2 });
    const running = long.run(endless);
    await expectAdds(await open(addModel, { ...options, threads: 4 }));
    long.dispose();
    await expectFailure(running, 'DISPOSED');
  });

  test.each([1, 2])('an aborted run on %d threads makes way for the next', async (threads) => {
    const model = await open(powerModel, { ...options, threads });
    const running = model.run(endless, { signal: AbortSignal.timeout(50) });
    const next = model.run({ p1: rotation(7) });
    expect((await expectFailure(running, 'ABORTED')).name).toBe('AbortError');
    expectPower(await next, 7);
  });

  test('a call can be aborted before it begins, or while it waits', async () => {
    const model = await open(powerModel, options);
    await expectFailure(model.run(endless, { signal: AbortSignal.abort() }), 'ABORTED');
    const controller = new AbortController();
    const first = model.run({ p1: rotation(400) });
    const second = model.run(endless, { signal: controller.signal });
    const third = model.run({ p1: rotation(7) });
    controller.abort();
    await expectFailure(second, 'ABORTED');
    expectPower(await first, 400);
    expectPower(await third, 7);
  });

  test('a loop of short runs lets timers fire', async () => {
    const model = await open(addModel, options);
    const signal = AbortSignal.timeout(20);
    const loop = async () => {
      for (let i = 0; i < 1e6; i++) await model.run({ a: [1], b: [2] }, { signal });
    };
    await expectFailure(loop(), 'ABORTED');
  });

  test('outputs picks some, and what they do not need is not computed', async () => {
    const model = await open(twoOutputModel, options);
    const inputs = { x: [-1, 2], index: [3] };
    await expectFailure(model.run(inputs), 'RUN_FAILED', /index/);
    const results = await model.run(inputs, { outputs: ['negated'] });
    expect(Object.keys(results)).toEqual(['negated']);
    expect([...results.negated.data]).toEqual([-1, -2]);
    const both = await model.run({ ...inputs, index: [2] }, { outputs: ['negated', 'picked'] });
    expect([[...both.picked.data], [...both.negated.data]]).toEqual([[30], [-1, -2]]);
    await expectFailure(model.run(inputs, { outputs: ['x'] }), 'INVALID_INPUT', 'no output "x"');
    await expectFailure(model.run(inputs, { into: {} }), 'INVALID_INPUT', 'no option "into"');
  });

  test('a tensor past the size limit is LIMIT_EXCEEDED, and the next run works', async () => {
    const zeros = writeModel({
      inputs: { shape: ['int64', [2]] },
      nodes: [node('ConstantOfShape', ['shape'], 'y')],
      outputs: { y: ['float32', [null, null]] },
    });
    const model = await open(zeros, options);
    await expectFailure(model.run({ shape: [2 ** 20, 2 ** 20] }), 'LIMIT_EXCEEDED');
    expect([...(await model.run({ shape: [1, 2] })).y.data]).toEqual([0, 0]);
  });

  test('more than fits is OUT_OF_MEMORY, and the next run works', async () => {
    const names = ['a', 'b', 'c'];
    const three = writeModel({
      inputs: { x: ['float32', [1]], shape: ['int64', [1]] },
      nodes: [
        node('Expand', ['x', 'shape'], 'a'),
        node('Neg', ['a'], 'b'),
        node('Abs', ['a'], 'c'),
      ],
      outputs: Object.fromEntries(names.map((name) => [name, ['float32', [null]]])),
    });
    const model = await open(three, options);
    await expectFailure(model.run({ x: [1], shape: [4e8] }), 'OUT_OF_MEMORY');
    expect([...(await model.run({ x: [1], shape: [2] })).b.data]).toEqual([-1, -1]);
  });

  test('dispose rejects pending and later calls, and is safe to repeat', async () => {
    const model = await open(powerModel, options);
    const pending = [model.run(endless), model.run(endless), model.profile(endless)];
    model[Symbol.dispose]();
    model.dispose();
    await Promise.all(pending.map((call) => expectFailure(call, 'DISPOSED')));
    await expectFailure(model.run(endless), 'DISPOSED');
    await expectFailure(() => model.runSync(endless), 'DISPOSED');
    await expectAdds(await open(addModel, options));
  });

  test('profile gives each step with its shapes, sources and work', async () => {
    const name = '</script>"product"';
    const product = writeModel({
      inputs: { a: ['float32', [2, 3]], b: ['float32', [3, 5]] },
      nodes: [{ ...node('MatMul', ['a', 'b'], 'y'), name }],
      outputs: { y: ['float32', [2, 5]] },
    });
    const model = await open(product, options);
    const profile = await model.profile({ a: new Float32Array(6), b: new Float32Array(15) });
    const step = profile.steps.find(({ op }) => op === 'MatMul');
    expect(step).toMatchObject({ sources: [name], outputShapes: [[2, 5]], flops: 2 * 2 * 3 * 5 });
    expect(step.inputShapes[0]).toEqual([2, 3]);
    expect(step.kernel).toMatch(/\w/);
    expect(profile.ms).toBeGreaterThanOrEqual(step.ms);
    expect(JSON.parse(profile.toChromeTrace()).traceEvents).toContainEqual(
      expect.objectContaining({
        name: 'MatMul',
        ph: 'X',
        dur: step.ms * 1000,
        args: expect.objectContaining({ sources: [name] }),
      }),
    );
  });
});

describe.each(SETUPS.filter(({ options }) => !options.worker))('runSync, $name', ({ options }) => {
  test("into fills the caller's arrays", async () => {
    const model = await open(twoOutputModel, options);
    const room = new Float32Array(4);
    const negated = room.subarray(1, 3);
    const results = model.runSync({ x: [1, -2], index: [1] }, { into: { negated } });
    expect(results.negated.data).toBe(negated);
    expect([[...room], [...results.picked.data]]).toEqual([[0, -1, -2, 0], [20]]);
  });

  test.each([
    [{ into: { negated: new Float32Array(3) } }, /"negated" has 2 elements.* has 3/],
    [{ into: { negated: new Int32Array(2) } }, /Int32Array.*Float32Array/],
    [{ into: { absent: new Float32Array(2) } }, /no output "absent"/],
    [{ into: { negated: new Float32Array(2) }, outputs: ['picked'] }, /leaves out/],
    [{ signal: AbortSignal.abort() }, /no option "signal"/],
  ])('refuses %O, and the next run works', async (settings, words) => {
    const model = await open(twoOutputModel, options);
    const inputs = { x: [1, 2], index: [0] };
    await expectFailure(() => model.runSync(inputs, settings), 'INVALID_INPUT', words);
    expect([...model.runSync(inputs, { outputs: ['picked'] }).picked.data]).toEqual([10]);
  });

  test('leaves a suspended run intact', async () => {
    const model = await open(powerModel, options);
    let over = false;
    const running = model.run({ p1: rotation(600) }).finally(() => {
      over = true;
    });
    await sleep(1);
    expect(over).toBe(false);
    expectPower(model.runSync({ p1: rotation(7) }), 7);
    expectPower(await running, 600);
  });
});

test('runSync says that it needs worker: false', async () => {
  const model = await open(addModel, { worker: true });
  await expectFailure(() => model.runSync({ a: [1], b: [1] }), 'INVALID_INPUT', 'worker: false');
});

test('large inputs, whose buffers a worker returns, stay apart as runs overlap and sizes change', async () => {
  const model = await open(addModel, { worker: true });
  const isRight = async (length: number) => {
    const [a, b] = [length, 1].map((value) => new Float32Array(length).fill(value));
    const { data } = (await model.run({ a, b })).sum;
    return data.length === length && data.every((value) => value === length + 1);
  };
  for (const lengths of [[4000], [4000], [3000, 2500, 4000], [5000], [1023, 1024], [9e6], [2]]) {
    expect(await Promise.all(lengths.map(isRight))).not.toContain(false);
  }
});
