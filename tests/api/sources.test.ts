import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from '@jest/globals';
import { addModel } from './models.ts';
import { expectAdds, expectFailure, open, SETUPS } from './setups.ts';

const bytes = Uint8Array.from(addModel);
const folder = await mkdtemp(join(tmpdir(), 'siskin-sources-'));
const path = join(folder, 'a model #1.bin');
await writeFile(path, bytes);

const server = createServer(({ url, headers }, response) => {
  const length = { 'content-length': bytes.length };
  if (url === '/model' || (url === '/private' && headers['x-key'] === 'open')) {
    response.writeHead(200, length).end(bytes);
  } else if (url === '/compressed') {
    const body = gzipSync(bytes);
    response
      .writeHead(200, { 'content-encoding': 'gzip', 'content-length': body.length })
      .end(body);
  } else if (url === '/cut') {
    response.writeHead(200, length).write(bytes.slice(0, 9), () => response.destroy());
  } else if (url === '/stalled') {
    response.writeHead(200, length).write(bytes.slice(0, 9));
  } else {
    response.writeHead(404).end('not here');
  }
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;

afterAll(async () => {
  server.close().closeAllConnections();
  await rm(folder, { recursive: true });
});

function inSharedMemory() {
  const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
  shared.set(bytes);
  return shared;
}

describe.each(SETUPS)('$name', ({ options }) => {
  test.each(
    Object.entries({
      'a path': () => path,
      'a file URL': () => pathToFileURL(path),
      'a file URL as a string': () => pathToFileURL(path).href,
      'an HTTP URL': () => new URL('/model', origin),
      'an HTTP URL as a string': () => `${origin}/model`,
      'a Uint8Array': () => bytes,
      'a part of a buffer': () => Uint8Array.of(255, ...bytes, 255).subarray(1, -1),
      'a Buffer': () => Buffer.from(bytes),
      'an ArrayBuffer': () => bytes.buffer,
      'shared memory': inSharedMemory,
      'a Blob': () => new Blob([bytes]),
      'a Request with headers': () =>
        new Request(`${origin}/private`, { headers: { 'x-key': 'open' } }),
      'a Response': () => new Response(bytes),
    }),
  )('loads %s, and reports all of its bytes', async (_, source) => {
    await expectAdds(await open(source(), options));
    const reports = [];
    const onProgress = (report) => reports.push(report);
    await expectAdds(await open(source(), { ...options, onProgress }));
    expect(reports.at(-1).loaded).toBe(bytes.length);
  });

  test("the caller's buffer is unchanged, and is free once load settles", async () => {
    const own = bytes.slice();
    const model = await open(own, options);
    expect([...own]).toEqual([...bytes]);
    own.fill(0);
    await expectAdds(model);
  });

  test('progress has a total only where the size is known', async () => {
    const totals = [];
    const onProgress = ({ total }) => totals.push(total);
    await open(`${origin}/model`, { ...options, onProgress });
    expect(totals.pop()).toBe(bytes.length);
    await open(`${origin}/compressed`, { ...options, onProgress });
    expect(totals.slice(-1)).toEqual([undefined]);
  });

  test.each([
    ['a missing file', join(folder, 'absent.onnx'), /absent\.onnx.*ENOENT/],
    ['an HTTP error', `${origin}/absent`, /\/absent.*404/],
    ['a cut connection', `${origin}/cut`, /\/cut/],
  ])('%s is FETCH_FAILED, and the next load works', async (_, source, words) => {
    await expectFailure(open(source, options), 'FETCH_FAILED', words);
    await expectAdds(await open(bytes, options));
  });

  test.each(
    Object.entries({
      URL: () => `${origin}/stalled`,
      Request: () => new Request(`${origin}/stalled`),
      Response: () => fetch(`${origin}/stalled`),
    }),
  )('a signal stops the download of a %s', async (_, source) => {
    const controller = new AbortController();
    const settings = { ...options, signal: controller.signal };
    const loading = open(await source(), { ...settings, onProgress: () => controller.abort() });
    expect((await expectFailure(loading, 'ABORTED')).name).toBe('AbortError');
    await expectAdds(await open(bytes, options));
  });

  test("a Request's own signal stops its download", async () => {
    const request = new Request(`${origin}/stalled`, { signal: AbortSignal.timeout(20) });
    await expectFailure(open(request, options), 'ABORTED');
  });

  test.each([[undefined], [42], [{}]])('%p is no source', async (source) => {
    await expectFailure(open(source, options), 'INVALID_INPUT', 'must be a URL');
  });
});
