// What only a process of its own can show: exits, crashes and garbage collection.
import { describe, expect, test } from '@jest/globals';
import { POWER } from './models.ts';
import { afterPoolFault, reported } from './own-process.ts';

test('require gives the same package as import', async () => {
  const program = `
    const { load, SiskinError } = require('siskin');
    Promise.all([load(addModel).then(add), import('siskin')]).then(([sum, imported]) =>
      report(sum, imported.SiskinError === SiskinError));`;
  expect(await reported(program, { type: 'commonjs' })).toEqual([3, true]);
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

  test('a trap in a thread of the pool is ENGINE_FAILED, and the next load starts anew', async () => {
    expect(await afterPoolFault('trap', worker)).toEqual(['ENGINE_FAILED', 3]);
  });
});

test('a thread of the pool that is terminated in mid-run is ENGINE_FAILED', async () => {
  const program = `
    const options = { worker: false, threads: 2 };
    const running = (await load(powerModel, options)).run({ p1: rotation(4096) });
    setTimeout(() => workers[0].terminate(), 30);
    const { code, message } = await running.catch((error) => error);
    report(code, message, await load(addModel, options).then(add));`;
  const message = expect.stringMatching(/pool.*terminated/);
  expect(await reported(program)).toEqual(['ENGINE_FAILED', message, 3]);
});

test('a worker that dies while the engine compiles is ENGINE_FAILED', async () => {
  const program = `
    const { compile } = WebAssembly;
    const died = new Promise((resolve) => process.once('worker', (worker) =>
      worker.once('message', () => setImmediate(() => resolve(worker.terminate())))));
    WebAssembly.compile = (bytes) => died.then(() => compile(bytes));
    report(await codeOf(load(addModel)), await load(addModel).then(add));`;
  expect(await reported(program)).toEqual(['ENGINE_FAILED', 3]);
});

test("a Request's own signal stops its download after a collection too", async () => {
  const program = `
    const { createServer } = await import('node:http');
    const server = createServer((_, response) => response.write('.')).listen(0, '127.0.0.1');
    await new Promise((resolve) => server.on('listening', resolve));
    const controller = new AbortController();
    const request = new Request('http://127.0.0.1:' + server.address().port, { signal: controller.signal });
    const onProgress = () => setTimeout(() => (gc(), controller.abort()), 10);
    report(await codeOf(load(request, { worker: false, threads: 1, onProgress })));
    server.close().closeAllConnections();`;
  expect(await reported(program)).toEqual(['ABORTED']);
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
