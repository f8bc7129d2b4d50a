// What only a browser has: Cache Storage, referrers, windows, worklets and canvases.
import { createHash } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { addModel, powerModel } from '../api/models.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { serve, visit } from './site.ts';

const inputNames = (page) =>
  page.evaluate(`import('/dist/index.js').then(({ load }) => load('/kept.onnx', { cache: true }))
    .then((model) => model.inputs.map(({ name }) => name).join())`);

test('a cached model is revalidated, replaced when it changes, and used offline', async () => {
  const files = { '/kept.onnx': addModel };
  const headers = { etag: '"first"' };
  const { origin } = await serve({ files, headers });
  const { page } = await visit(`${origin}/blank.html`);
  expect(await inputNames(page)).toBe('a,b');
  // Only the validator counts, so the old names show that the copy was used.
  files['/kept.onnx'] = powerModel;
  expect(await inputNames(page)).toBe('a,b');
  headers.etag = '"second"';
  const changed = await inputNames(page);
  expect(changed).not.toBe('a,b');
  await page.context().setOffline(true);
  expect(await inputNames(page)).toBe(changed);
});

test('a cached copy does for an integrity only if it was checked, and keeps no secret', async () => {
  const { origin } = await serve({ headers: { etag: '"same"' } });
  const { page } = await visit(`${origin}/blank.html`);
  const outcomeFor = (bytes?: Uint8Array) => {
    const integrity = bytes ? `sha256-${createHash('sha256').update(bytes).digest('base64')}` : '';
    const settings = JSON.stringify({ integrity, headers: { authorization: 'secret' } });
    return page.evaluate(`import('/dist/index.js')
      .then(({ load }) => load(new Request('/add.onnx', ${settings}), { cache: true }))
      .then(() => 'loaded', (error) => error.code)`);
  };
  expect(await outcomeFor()).toBe('loaded');
  expect(await outcomeFor(powerModel)).toBe('FETCH_FAILED');
  expect(await outcomeFor(addModel)).toBe('loaded');
  await page.context().setOffline(true);
  expect(await outcomeFor(addModel)).toBe('loaded');
  const kept = await page.evaluate(`caches.open('siskin').then((cache) => cache.keys())
    .then((keys) => keys.map(({ headers }) => headers.has('authorization')))`);
  expect(kept).toEqual([false]);
});

test('in a sandbox, which has no Cache Storage, a model loads without it', async () => {
  const headers = {
    'content-security-policy': 'sandbox allow-scripts',
    'access-control-allow-origin': '*',
  };
  const { origin } = await serve({ files: { '/kept.onnx': addModel }, headers });
  expect(await inputNames((await visit(`${origin}/blank.html`)).page)).toBe('a,b');
});

test("a Request's referrer policy holds, also without AbortSignal.any", async () => {
  const { page } = await visit(`${(await serve({})).origin}/blank.html`);
  const requests = [];
  page.on('request', (request) => request.url().endsWith('.onnx') && requests.push(request));
  await page.evaluate(`(async () => {
    delete AbortSignal.any;
    const { load } = await import('/dist/index.js');
    const { signal } = new AbortController();
    for (const referrerPolicy of ['', 'no-referrer']) {
      await load(new Request('/add.onnx', { referrerPolicy }), { signal });
    }
  })()`);
  const referrers = await Promise.all(requests.map((request) => request.headerValue('referer')));
  expect(referrers.map(Boolean)).toEqual([true, false]);
});

test("a window with the name of siskin's workers does not serve as one", async () => {
  const { page } = await visit(`${(await serve({})).origin}/blank.html`);
  const listener = await page.evaluate(`window.name = 'siskin-engine';
    import('/dist/index.js').then(() => typeof onmessage)`);
  expect(listener).not.toBe('function');
});

test('an AudioWorklet runs custom operators and those on strings', async () => {
  const files = {
    '/asking.onnx': writeModel({
      opset: { '': 21, 'com.acme': 1 },
      inputs: { x: ['string', [1]] },
      nodes: [node('com.acme.Same', ['x'], 'same'), node('StringConcat', ['x', 'same'], 'y')],
      outputs: { y: 'string' },
    }),
    '/worklet.js': `
      import { load } from '/dist/index.js';
      const same = (inputs) => inputs;
      registerProcessor('asking', class extends AudioWorkletProcessor {
        constructor({ processorOptions: { bytes, wasm } }) {
          super();
          load(bytes, { wasm, customOps: { 'com.acme.Same': { outputs: same, run: same } } })
            .then((model) => model.run({ x: ['é'] }))
            .then(({ y }) => y.data, (error) => error.message)
            .then((result) => this.port.postMessage(result));
        }
      });`,
  };
  const { page } = await visit(`${(await serve({ files })).origin}/blank.html`);
  const result = await page.evaluate(`(async () => {
    const { compileEngine } = await import('/dist/index.js');
    const context = new OfflineAudioContext(1, 128, 16000);
    await context.audioWorklet.addModule('/worklet.js');
    const bytes = await (await fetch('/asking.onnx')).arrayBuffer();
    const processorOptions = { bytes, wasm: await compileEngine() };
    const { port } = new AudioWorkletNode(context, 'asking', { processorOptions });
    return (await new Promise((resolve) => (port.onmessage = resolve))).data;
  })()`);
  expect(result).toEqual(['éé']);
});

test('a canvas, a bitmap and a video frame give their pixels, and a tensor an ImageData', async () => {
  const { page } = await visit(`${(await serve({})).origin}/blank.html`);
  const results = await page.evaluate(`(async () => {
    const { fromImage, toImageData } = await import('/dist/image.js');
    const canvas = new OffscreenCanvas(4, 2);
    const context = canvas.getContext('2d');
    context.fillStyle = 'rgb(10 20 30)';
    context.fillRect(0, 0, 4, 2);
    const sources = [canvas, await createImageBitmap(canvas), new VideoFrame(canvas, { timestamp: 0 })];
    const images = sources.map((source) => toImageData(fromImage(source, { width: 2, layout: 'nhwc' }), { layout: 'nhwc' }));
    return images.map((image) => image instanceof ImageData && image.data.join());
  })()`);
  expect(results).toEqual(new Array(3).fill('10,20,30,255,10,20,30,255'));
});

test('the engine downloads and compiles while the model does', async () => {
  const { page } = await visit(`${(await serve({})).origin}/blank.html`);
  // Each download waits on the other, so that one after the other would never end.
  const names = await page.evaluate(`(async () => {
    const [asked, compiled] = [Promise.withResolvers(), Promise.withResolvers()];
    const [realFetch, realCompile] = [fetch, WebAssembly.compileStreaming];
    WebAssembly.compileStreaming = (response) => realCompile(response).finally(compiled.resolve);
    globalThis.fetch = async (target) => {
      const isEngine = String(target).endsWith('.wasm');
      if (!isEngine) asked.resolve();
      await (isEngine ? asked : compiled).promise;
      return realFetch(target);
    };
    const { load } = await import('/dist/index.js');
    return (await load('/add.onnx')).inputs.map(({ name }) => name);
  })()`);
  expect(names).toEqual(['a', 'b']);
});
