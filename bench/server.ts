import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, extname, join } from 'node:path';
import { build } from 'esbuild';
import { projectRoot } from '../scripts/command.ts';

export const engineFolders = {
  siskin: 'dist',
  onnxruntime: 'node_modules/onnxruntime-web/dist',
  litert: 'node_modules/@litertjs/core/wasm',
};

export const contentTypes: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};

type Routes = Map<string, () => Promise<Uint8Array | string>>;

async function pageRoutes(): Promise<Routes> {
  const { outputFiles } = await build({
    entryPoints: ['main', 'worker'].map((name) => join(projectRoot, `bench/page/${name}.ts`)),
    bundle: true,
    outdir: '.',
    write: false,
  });
  const routes: Routes = new Map();
  routes.set('/index.html', async () => '<!doctype html><script src="main.js"></script>');
  for (const { path, contents } of outputFiles)
    routes.set(`/${basename(path)}`, async () => contents);
  return routes;
}

/** By URL path, a file's path or its bytes. */
export type Files = Record<string, string | Uint8Array>;

export const isolatingHeaders = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/**
 * Serves the page, the engines and `files`, by default isolated so that threads work. The download
 * of /stalled never ends.
 */
export async function startServer(files: Files, { isolated = true } = {}) {
  const routes = await pageRoutes();
  for (const [url, file] of Object.entries(files))
    routes.set(url, async () => (typeof file === 'string' ? readFile(file) : file));
  for (const [engine, folder] of Object.entries(engineFolders)) {
    for (const name of await readdir(join(projectRoot, folder))) {
      routes.set(`/${engine}/${name}`, () => readFile(join(projectRoot, folder, name)));
    }
  }
  const server = createServer(async ({ url = '' }, response) => {
    if (url === '/stalled') return void response.write(new Uint8Array(100));
    const body = await routes
      .get(url)?.()
      .catch(() => undefined);
    response.writeHead(body ? 200 : 404, {
      'Content-Type': contentTypes[extname(url)] ?? 'application/octet-stream',
      ...(isolated && isolatingHeaders),
    });
    response.end(body);
  })
    .listen(0, '127.0.0.1')
    .unref();
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    pageUrl: `http://127.0.0.1:${port}/index.html`,
    close: () => server.close().closeAllConnections(),
  };
}
