import { availableParallelism } from 'node:os';
import { describe, expect, test } from '@jest/globals';
import { compileEngine } from 'siskin';
import { node, writeModel } from '../support/onnx-writer.ts';
import { addModel, identityModel, twoOutputModel, unknownOperatorModel } from './models.ts';
import { expectAdds, expectFailure, open, SETUPS } from './setups.ts';

describe.each(SETUPS)('$name', ({ options }) => {
  test('inputs and outputs are described as the file has them', async () => {
    const shape = ['batch', 3, null];
    const model = await open(identityModel('int32', shape, 'größe 🐦'), options);
    expect(model.inputs).toEqual([{ name: 'größe 🐦', dtype: 'int32', shape }]);
    expect(model.outputs).toEqual([{ name: 'y', dtype: 'int32', shape }]);
    expect(model.worker).toBe(options.worker);
  });

  test('dims fixes a named dimension', async () => {
    const model = await open(addModel, { ...options, dims: { n: 2 } });
    expect(model.inputs.map(({ shape }) => shape)).toEqual([[2], [2]]);
    await expectFailure(model.run({ a: [1], b: [1] }), 'INVALID_INPUT', '"a"');
    await expectAdds(model);
    await expectFailure(open(addModel, { ...options, dims: { m: 2 } }), 'INVALID_INPUT', '"m"');
  });

  test('outputs picks inner values', async () => {
    const model = await open(twoOutputModel, { ...options, outputs: ['magnitude'] });
    const results = await model.run({ x: [-1, 2], index: [0] });
    expect(Object.keys(results)).toEqual(['magnitude']);
    expect([...results.magnitude.data]).toEqual([1, 2]);
    const absent = open(twoOutputModel, { ...options, outputs: ['absent'] });
    await expectFailure(absent, 'INVALID_INPUT', '"absent"');
  });

  test('optimize: false keeps the steps that the optimizer removes', async () => {
    const twice = writeModel({
      inputs: { x: ['float32', [2]] },
      nodes: [node('Exp', ['x'], 'a'), node('Exp', ['x'], 'b'), node('Add', ['a', 'b'], 'y')],
      outputs: { y: ['float32', [2]] },
    });
    const steps = async (optimize) =>
      (await (await open(twice, { ...options, optimize })).profile({ x: [0, 0] })).steps.length;
    expect(await steps(false)).toBeGreaterThan(await steps(true));
  });

  test('threads is the number asked for', async () => {
    for (const threads of [3, 1, 2]) {
      const model = await open(addModel, { ...options, threads });
      expect(model.threads).toBe(threads);
      await expectAdds(model);
    }
  });

  test.each([
    ['an HTML page', Buffer.from('<!doctype html><title>Not found</title>'), /HTML/],
    ['an empty file', new Uint8Array(), /empty/],
    ['a truncated file', addModel.slice(0, 40), /./],
  ])('%s is INVALID_MODEL, and other models keep working', async (_, bytes, words) => {
    const earlier = await open(addModel, options);
    await expectFailure(open(bytes, options), 'INVALID_MODEL', words);
    await expectAdds(earlier);
    await expectAdds(await open(addModel, options));
  });

  test('UNSUPPORTED lists every missing operator', async () => {
    const loading = open(unknownOperatorModel, options);
    await expectFailure(loading, 'UNSUPPORTED', 'com.acme.Warp', 'com.acme.Splat');
    await expectAdds(await open(addModel, options));
  });

  test('a signal that has fired, or fires at once, stops the load', async () => {
    await expectFailure(open(addModel, { ...options, signal: AbortSignal.abort() }), 'ABORTED');
    const controller = new AbortController();
    const loading = open(addModel, { ...options, signal: controller.signal });
    controller.abort('bored');
    expect((await expectFailure(loading, 'ABORTED')).cause).toBe('bored');
    await expectAdds(await open(addModel, options));
  });

  test('a signal that fires after the load leaves the model alone', async () => {
    const controller = new AbortController();
    const model = await open(addModel, { ...options, signal: controller.signal });
    controller.abort();
    await expectAdds(model);
  });
});

test('by default a model runs in a worker, on the cores that there are', async () => {
  const model = await open(addModel);
  expect(model.worker).toBe(true);
  expect(model.threads).toBeGreaterThanOrEqual(Math.min(availableParallelism(), 4));
  expect(model.threads).toBeLessThanOrEqual(Math.min(availableParallelism(), 8));
  await expectAdds(model);
});

test.each([
  [{ thread: 2 }, /no option "thread".*"threads"/],
  [{ threads: 0 }, /"threads" must be a whole number from 1, but is 0/],
  [{ threads: '2' }, /"threads".* is "2"/],
  [{ worker: 'no' }, /"worker" must be true or false/],
  [{ dims: { n: 1.5 } }, /"dims"/],
  [{ dims: new Map([['n', 1]]) }, /"dims".* a Map/],
  [{ outputs: 'sum' }, /"outputs" must be an array/],
  [{ outputs: [] }, /"outputs"/],
  [{ signal: new AbortController() }, /"signal" must be an AbortSignal/],
  [{ onProgress: true }, /"onProgress" must be a function/],
  [{ wasm: new Uint8Array(8) }, /"wasm"/],
  [null, /options must be an object/],
])('the options %p are refused', async (options, words) => {
  await expectFailure(open(addModel, options), 'INVALID_INPUT', words);
});

describe.each([true, false])('with worker: %p', (worker) => {
  test('compileEngine gives a module for the wasm option', async () => {
    await expectAdds(await open(addModel, { worker, wasm: await compileEngine() }));
  });

  test.each([
    ['is missing', '/no/such/engine.wasm'],
    ['is no WebAssembly', new URL(import.meta.url)],
    ['is another program', new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0))],
  ])('an engine that %s is ENGINE_FAILED, and the next load works', async (_, wasm) => {
    await expectFailure(open(addModel, { worker, wasm }), 'ENGINE_FAILED');
    await expectAdds(await open(addModel, { worker }));
  });
});
