// What only a browser has: Cache Storage and canvases.
import { expect, test } from '@jest/globals';
import { addModel, powerModel } from '../api/models.ts';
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
