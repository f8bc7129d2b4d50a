// Serves files to headless Chromium.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { afterAll, afterEach } from '@jest/globals';
import { launchChromium } from '../../scripts/toolchain/chromium.ts';
import { addModel, powerModel } from '../api/models.ts';

export const ISOLATED = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

const STANDING_FILES = {
  '/blank.html': '<!doctype html><link rel="icon" href="data:,">',
  '/add.onnx': addModel,
  '/power.onnx': powerModel,
};

export const browser = await launchChromium();
const cleanups = [];

afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));
afterAll(() => browser.close());

/** Serves `files` by path, and else what is in `folder`. `requests` lists the paths asked for. */
export async function serve({ folder = '.', files = {}, headers = {} }) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    requests.push(pathname);
    const body =
      { ...STANDING_FILES, ...files }[pathname] ??
      (await readFile(join(folder, pathname)).catch(() => undefined));
    const type = TYPES[extname(pathname)] ?? 'application/octet-stream';
    response.writeHead(body ? 200 : 404, { 'content-type': type, ...headers }).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  cleanups.push(() => server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

/** Opens a page for the length of a test. `problems` collects its uncaught errors. */
export async function visit(url, prepare = async (_page) => {}) {
  const page = await browser.newPage();
  cleanups.push(() => page.close());
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  await prepare(page);
  await page.goto(url);
  return { page, problems };
}
