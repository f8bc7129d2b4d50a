import { describe, expect, test } from '@jest/globals';
import { POWER, unknownOperatorModel } from '../api/models.ts';
import { deepModel, loopModel } from '../endurance/workloads.ts';
import { browser, ISOLATED, serve, visit } from './site.ts';

const MODULES = `
  import * as siskin from '/dist/index.js';
  import { rotation } from '/tests/api/matrices.js';
  const codeOf = (promise) => promise.then(() => 'no error', (error) => error.code);
  Object.assign(globalThis, siskin, { rotation, codeOf });`;

const OWN_WORKER = `
  import { load } from '/dist/index.js';
  const model = await load('/add.onnx', { threads: 2 });
  postMessage([model.worker, model.threads, ...model.runSync({ a: [1], b: [2] }).sum.data]);`;

const deep = deepModel(20_000);

/** A page with the package's exports, `rotation` and `codeOf` as globals. */
async function openPage(isolated) {
  const files = {
    '/index.html': `<!doctype html><link rel="icon" href="data:,"><script type="module">${MODULES}</script>`,
    '/own-worker.js': OWN_WORKER,
    '/loop.onnx': loopModel,
    '/deep.onnx': deep,
    '/unknown.onnx': unknownOperatorModel,
  };
  const { origin, requests } = await serve({ files, headers: isolated ? ISOLATED : {} });
  return { requests, ...(await visit(`${origin}/index.html`)) };
}

describe.each([
  { name: 'an isolated page', isolated: true },
  { name: 'an ordinary page', isolated: false },
])('on $name', ({ isolated }) => {
  const threads = isolated ? 2 : 1;

  test('a model runs in a worker, and the page downloads one engine and no copy', async () => {
    const { page, requests, problems } = await openPage(isolated);
    const seen = await page.evaluate(async () => {
      const reports = [];
      const model = await load('/add.onnx', { threads: 2, onProgress: (p) => reports.push(p) });
      const { sum } = await model.run({ a: Float32Array.of(1, 2), b: [10, 20] });
      return [model.worker, model.threads, reports.length > 0, sum.shape, [...sum.data]];
    });
    expect(seen).toEqual([true, threads, true, [2], [11, 22]]);
    expect([...new Set(requests)].filter((path) => path.startsWith('/dist/')).sort()).toEqual([
      '/dist/index.js',
      '/dist/siskin-relaxed.wasm',
      '/dist/siskin-worker.js',
    ]);
    expect(problems).toEqual([]);
  });

  test("on the page's own thread, a model uses no other", async () => {
    const { page } = await openPage(isolated);
    const seen = await page.evaluate(async () => {
      const model = await load(await fetch('/add.onnx'), { worker: false, threads: 2 });
      return [model.worker, model.threads, ...model.runSync({ a: [1], b: [2] }).sum.data];
    });
    expect(seen).toEqual([false, 1, 3]);
    expect(page.workers()).toEqual([]);
  });

  test("in the page's own worker, a model runs on that thread", async () => {
    const { page } = await openPage(isolated);
    const seen = await page.evaluate(
      () =>
        new Promise((resolve, reject) => {
          const worker = new Worker('/own-worker.js', { type: 'module' });
          worker.onmessage = ({ data }) => resolve(data);
          worker.onerror = ({ message }) => reject(message);
        }),
    );
    expect(seen).toEqual([false, threads, 3]);
  });

  test.each([true, false])(
    'with worker: %p, a load can be aborted at each stage',
    async (worker) => {
      const { page } = await openPage(isolated);
      const seen = await page.evaluate(async (worker) => {
        const model = await load('/add.onnx', { worker });
        const codes = [];
        const deep = await (await fetch('/deep.onnx')).arrayBuffer();
        for (const source of [new Response(new ReadableStream()), deep]) {
          codes.push(await codeOf(load(source, { worker, signal: AbortSignal.timeout(10) })));
        }
        return [...codes, ...(await model.run({ a: [1], b: [2] })).sum.data];
      }, worker);
      expect(seen).toEqual(['ABORTED', 'ABORTED', 3]);
    },
  );

  test.each([
    ['throws', 'setTimeout(() => { throw new Error("gone"); })'],
    ['loses a message', 'setTimeout(() => dispatchEvent(new MessageEvent("messageerror")))'],
  ])('a worker that %s is ENGINE_FAILED, and the next load starts anew', async (_, fault) => {
    const { page } = await openPage(isolated);
    await page.evaluate(async () => {
      const model = await load('/loop.onnx', { threads: 1 });
      globalThis.running = codeOf(model.run({ trips: [1e15] }));
    });
    await page.workers()[0].evaluate(fault);
    const seen = await page.evaluate(async () => [
      await running,
      ...(await (await load('/add.onnx')).run({ a: [1], b: [2] })).sum.data,
    ]);
    expect(seen).toEqual(['ENGINE_FAILED', 3]);
  });

  describe.each(
    ['/dist/siskin.wasm', '/dist/siskin-relaxed.wasm'].flatMap((wasm) => [
      { wasm, worker: true, threads: 2 },
      { wasm, worker: false },
    ]),
  )('with $wasm and worker: $worker', (options) => {
    test('each error has its code, and the next call works', async () => {
      const { page, problems } = await openPage(isolated);
      const seen = await page.evaluate(async (options) => {
        const model = await load('/add.onnx', options);
        const disposed = await load('/add.onnx', options);
        disposed[Symbol.dispose]();
        const seen = [];
        for (const attempt of [
          () => load('/absent.onnx', options),
          () => load('/index.html', options),
          () => load('/unknown.onnx', options),
          () => load('/add.onnx', { ...options, wasm: '/index.html' }),
          () => load('/add.onnx', { ...options, signal: AbortSignal.abort() }),
          () => model.run({ a: { shape: [1, 1], data: [1] }, b: [1] }),
          () => disposed.run({ a: [1], b: [1] }),
        ]) {
          seen.push([await codeOf(attempt()), ...(await model.run({ a: [1], b: [2] })).sum.data]);
        }
        return seen;
      }, options);
      const codes = ['FETCH_FAILED', 'INVALID_MODEL', 'UNSUPPORTED', 'ENGINE_FAILED', 'ABORTED'];
      expect(seen).toEqual([...codes, 'INVALID_INPUT', 'DISPOSED'].map((code) => [code, 3]));
      expect(problems).toEqual([]);
    });

    test('an endless loop and a run queued behind it can be aborted', async () => {
      const { page } = await openPage(isolated);
      const seen = await page.evaluate(async (options) => {
        const model = await load('/loop.onnx', options);
        const endless = (ms) =>
          codeOf(model.run({ trips: [1e15] }, { signal: AbortSignal.timeout(ms) }));
        const codes = await Promise.all([endless(40), endless(10)]);
        return [...codes, Number((await model.run({ trips: [3] })).count.data[0])];
      }, options);
      expect(seen).toEqual(['ABORTED', 'ABORTED', 3]);
    });

    test('a long run shares the engine, can be aborted, and the model runs again', async () => {
      const { page } = await openPage(isolated);
      const seen = await page.evaluate(async (options) => {
        const model = await load('/power.onnx', options);
        const controller = new AbortController();
        const running = codeOf(model.run({ p1: rotation(4096) }, { signal: controller.signal }));
        const { sum } = await (await load('/add.onnx', options)).run({ a: [1], b: [2] });
        controller.abort();
        const { power } = await model.run({ p1: rotation(300) });
        return [sum.data[0], await running, power.data.indexOf(1), power.data.lastIndexOf(1)];
      }, options);
      expect(seen).toEqual([3, 'ABORTED', POWER, 299 * 300 + POWER - 1]);
    });
  });
});

/** For each thread in a trace, the number of samples in each WebAssembly function. */
function samplesByThread(trace) {
  const profiles = new Map();
  for (const { name, id, pid, args } of JSON.parse(trace).traceEvents) {
    if (name !== 'ProfileChunk') continue;
    const key = `${pid} ${id}`;
    if (!profiles.has(key)) profiles.set(key, { frames: new Map(), counts: new Map() });
    const { frames, counts } = profiles.get(key);
    const { nodes = [], samples = [] } = args.data.cpuProfile ?? {};
    for (const node of nodes) frames.set(node.id, node.callFrame);
    for (const { url, functionName } of samples.map((sample) => frames.get(sample))) {
      if (url?.includes('wasm')) counts.set(functionName, (counts.get(functionName) ?? 0) + 1);
    }
  }
  return [...profiles.values()].map(({ counts }) => counts).filter(({ size }) => size > 0);
}

test('on an isolated page, two threads run the kernel that takes the time', async () => {
  const { page } = await openPage(true);
  async function sampleRun(threads) {
    await browser.startTracing(page, { categories: ['disabled-by-default-v8.cpu_profiler'] });
    await page.evaluate(async (threads) => {
      // An engine of its own, whose threads start while the profiler listens.
      const model = await load('/power.onnx', { threads, wasm: `/dist/siskin.wasm?${threads}` });
      await model.run({ p1: rotation(700) });
    }, threads);
    return samplesByThread(await browser.stopTracing());
  }
  const alone = await sampleRun(1);
  expect(alone).toHaveLength(1);
  const [[kernel]] = [...alone[0]].sort((a, b) => b[1] - a[1]);
  expect((await sampleRun(2)).filter((counts) => counts.has(kernel))).toHaveLength(2);
});
