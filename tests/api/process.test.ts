// What only a process of its own can show: exits, crashes and garbage collection.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test } from '@jest/globals';
import { addModel, POWER, powerModel } from './models.ts';

const prelude = `
  const addModel = Uint8Array.of(${addModel.join()});
  const powerModel = Uint8Array.of(${powerModel.join()});
  const add = async (model) => (await model.run({ a: [1], b: [2] })).sum.data[0];
  const codeOf = (promise) => promise.then(() => 'no error', (error) => error.code);
  const workers = [];
  process.on('worker', (worker) => workers.push(worker));
  const report = (...values) => console.log(JSON.stringify(values));
`;

/** Gives what the program reports, once its process has ended by itself. */
async function reported(program, type = 'module') {
  const imports = `
    import { load } from 'siskin';
    import { rotation } from './tests/api/matrices.js';`;
  const source = `${type === 'module' ? imports : ''}${prelude}${program}`;
  const args = ['--expose-gc', `--input-type=${type}`, '--eval', source];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 60_000 });
  return JSON.parse(stdout);
}

test('require gives the same package as import', async () => {
  const program = `
    const { load, SiskinError } = require('siskin');
    Promise.all([load(addModel).then(add), import('siskin')]).then(([sum, imported]) =>
      report(sum, imported.SiskinError === SiskinError));`;
  expect(await reported(program, 'commonjs')).toEqual([3, true]);
});

describe.each([true, false])('with worker: %p', (worker) => {
  test('a pending run keeps Node alive, and an idle model does not', async () => {
    const program = `
      globalThis.model = await load(powerModel, { worker: ${worker}, threads: 2 });
      model.run({ p1: rotation(400) }).then(({ power }) => report(power.data.indexOf(1)));`;
    expect(await reported(program)).toEqual([POWER]);
  });

  test('a model that only its pending run refers to survives collection', async () => {
    const program = `
      const timer = setInterval(gc, 1);
      const running = load(powerModel, { worker: ${worker} })
        .then((model) => model.run({ p1: rotation(500) }));
      report((await running).power.data.indexOf(1));
      clearInterval(timer);`;
    expect(await reported(program)).toEqual([POWER]);
  });
});

test('models share a worker, and threads start only when a model wants them', async () => {
  const program = `
    const counts = [];
    for (const options of [{}, {}, { worker: false }, { worker: false, threads: 3 }]) {
      await add(await load(addModel, { threads: 1, ...options }));
      counts.push(workers.length);
    }
    report(...counts);`;
  expect(await reported(program)).toEqual([1, 1, 1, 3]);
});

test("in a program's own worker, a model runs on that thread", async () => {
  const program = `
    const { Worker } = await import('node:worker_threads');
    const source = \`require('siskin').load(require('node:worker_threads').workerData)
      .then((model) => console.log(JSON.stringify([model.worker])))\`;
    new Worker(source, { eval: true, execArgv: [], workerData: addModel });`;
  expect(await reported(program)).toEqual([false]);
});

test('a dropped model is freed, and the worker without models ends', async () => {
  const program = `
    await load(addModel).then(add);
    const timer = setInterval(gc, 50);
    await new Promise((resolve) => workers[0].on('exit', resolve));
    clearInterval(timer);
    report(await load(addModel).then(add), workers.length);`;
  expect(await reported(program)).toEqual([3, 2]);
});

test("a dead worker's models are ENGINE_FAILED, and the next load starts anew", async () => {
  const program = `
    const model = await load(powerModel);
    const running = model.run({ p1: rotation(4096) });
    workers[0].terminate();
    report(await codeOf(running), await codeOf(model.run({ p1: rotation(2) })),
      await load(addModel).then(add));
    model.dispose();`;
  expect(await reported(program)).toEqual(['ENGINE_FAILED', 'ENGINE_FAILED', 3]);
});

test('a message that cannot be read is ENGINE_FAILED, and the next load starts anew', async () => {
  const program = `
    const model = await load(powerModel);
    const running = model.run({ p1: rotation(4096) });
    workers[0].emit('messageerror', new Error('no room'));
    report(await codeOf(running), await load(addModel).then(add));`;
  expect(await reported(program)).toEqual(['ENGINE_FAILED', 3]);
});

test("a stream's run that waits for a worker which dies is ENGINE_FAILED", async () => {
  const program = `
    const stream = (await load(powerModel)).stream();
    const calls = [stream.run({ p1: rotation(4096) }), stream.state()];
    const codes = Promise.all(calls.map(codeOf));
    workers[0].terminate();
    report(...(await codes));`;
  expect(await reported(program)).toEqual(['ENGINE_FAILED', 'ENGINE_FAILED']);
});

test('a trap is ENGINE_FAILED for every model, and the next load starts anew', async () => {
  const program = `
    let armed = false;
    const { instantiate } = WebAssembly;
    WebAssembly.instantiate = (module, imports) => {
      for (const functions of Object.values(imports)) {
        for (const [name, real] of Object.entries(functions)) {
          if (typeof real !== 'function') continue;
          functions[name] = (...args) => {
            if (armed) throw new WebAssembly.RuntimeError('unreachable');
            return real(...args);
          };
        }
      }
      return instantiate(module, imports);
    };
    const options = { worker: false, threads: 1 };
    const [first, second] = [await load(addModel, options), await load(addModel, options)];
    armed = true;
    const during = await codeOf(add(first));
    armed = false;
    report(during, await codeOf(add(second)), await load(addModel, options).then(add));`;
  expect(await reported(program)).toEqual(['ENGINE_FAILED', 'ENGINE_FAILED', 3]);
});

test('where 4 GB cannot be reserved, the engine starts with less', async () => {
  const program = `
    const granted = [];
    WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
      construct(Memory, [limits]) {
        if (limits.maximum > 16384) throw new RangeError('out of memory');
        granted.push(limits.maximum);
        return new Memory(limits);
      },
    });
    report(await load(addModel, { worker: false }).then(add), granted);`;
  expect(await reported(program)).toEqual([3, [16384]]);
});
