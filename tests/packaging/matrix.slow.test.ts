// More of the ways that pages are built and served; pages.test.ts has the quick ones.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { firefoxBinary } from '../../scripts/toolchain/firefox.ts';
import { serve } from '../browser/site.ts';
import {
  classifier,
  html,
  MODEL_PATH,
  outcomeAt,
  PAGES,
  program,
  RESULTS,
  reportCores,
  unbundled,
} from './app.ts';
import { createProject, npmInstall, output, pack, temporaryFolder, writeFiles } from './project.ts';

const TOOLS = [
  'vite7@npm:vite@7.3.8',
  'webpack@5.114.5',
  'webpack-cli@8.0.0',
  'publint@0.3.25',
  '@arethetypeswrong/cli@0.18.6',
];

// Firefox would otherwise look for updates and captive portals.
const LOOPBACK_ONLY = 'user_pref("network.dns.disabled", true);';

const ENTRIES = ['siskin', 'siskin/builder', 'siskin/image', 'siskin/ort'];
const imports = Object.fromEntries(ENTRIES.map((entry) => [entry, unbundled(entry)]));
const IMPORT_MAP = `<script type="importmap">${JSON.stringify({ imports })}</script>`;

const tarball = await pack();
const project = await createProject(tarball, {
  [MODEL_PATH]: classifier,
  'index.html': html('/main.js'),
  'main.js': program(),
  'mapped.html': html('/main.js', IMPORT_MAP),
  'own/index.html': html('/start.js'),
  'own/start.js': `globalThis.outcome = new Promise((resolve, reject) => {
    const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
    worker.postMessage(navigator.hardwareConcurrency);
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(message);
  });`,
  // A worker does not see the number of cores that its page is made to report.
  'own/worker.js': `${program()} outcome.catch(String).then(postMessage);`.replace(
    'const model =',
    `const cores = await new Promise((resolve) => (onmessage = resolve)); ${reportCores('cores.data')} $&`,
  ),
  'report.js': `import './main.js';
    outcome.then(JSON.stringify, String).then((text) => fetch('/done/' + encodeURIComponent(text)));`,
  // It only stands in for the app's own server: the headers, and the model outside the base.
  'dev.config.js': `import { readFileSync } from 'node:fs';
    const model = (_, response) => response.end(readFileSync('.${MODEL_PATH}'));
    export default {
      server: { headers: JSON.parse(process.env.HEADERS) },
      plugins: [{ configureServer: ({ middlewares }) => void middlewares.use('${MODEL_PATH}', model) }],
      optimizeDeps: { entries: ['index.html'] },
    };`,
});
await npmInstall(project, TOOLS);

const script = (path, ...args) => output(process.execPath, [path, ...args], project);
const webpack = (entry, folder) =>
  script(
    'node_modules/webpack/bin/webpack.js',
    '--entry',
    entry,
    '--mode',
    'production',
    '-o',
    folder,
  );
const VITES = {
  7: join(project, 'node_modules/vite7/bin/vite.js'),
  8: resolve('node_modules/vite/bin/vite.js'),
};
const viteWithBase = (major, root, folder) =>
  script(VITES[major], 'build', root, '--base', `/${folder}/`, '--outDir', join(project, folder));

await script(VITES[7], 'build', '--outDir', 'vite7-root');
await viteWithBase(7, '.', 'vite7');
await viteWithBase(8, '.', 'vite8');
await viteWithBase(7, 'own', 'own-vite7');
await viteWithBase(8, 'own', 'own-vite8');
await webpack('./main.js', 'webpack');
await webpack('./own/start.js', 'own-webpack');
const iife = ['main.js', '--bundle', '--format=iife', '--outdir=iife'];
await output(resolve('node_modules/.bin/esbuild'), iife, project);
for (const folder of ['webpack', 'own-webpack', 'iife']) {
  await writeFiles(project, {
    [`${folder}/index.html`]: '<!doctype html><script src="main.js"></script>',
  });
}

async function waitFor(find) {
  for (let poll = 0; poll < 900; poll++) {
    const found = find();
    if (found) return found;
    await sleep(100);
  }
  throw new Error(`nothing came of ${find}`);
}

async function whileRunning(child, work) {
  const closed = once(child, 'close');
  try {
    return await work();
  } finally {
    child.kill();
    await closed;
  }
}

describe.each(PAGES)('on $name', ({ headers, cores, threads }) => {
  const expected = { worker: true, threads, ...RESULTS };

  async function outcomeOf(path, folder = project) {
    const { origin } = await serve({ folder, files: { [MODEL_PATH]: classifier }, headers });
    return (await outcomeAt(origin + path, cores)).outcome;
  }

  test.each([
    ['an import map', '/mapped.html'],
    ['a Vite 7 build with a base', '/vite7/index.html'],
    ['a Vite 8 build with a base', '/vite8/index.html'],
    ['webpack 5', '/webpack/index.html'],
    ['an esbuild iife', '/iife/index.html'],
  ])('%s', async (_, path) => {
    expect(await outcomeOf(path)).toEqual(expected);
  });

  test('a Vite 7 build', async () => {
    expect(await outcomeOf('/index.html', join(project, 'vite7-root'))).toEqual(expected);
  });

  test.each(['vite7', 'vite8', 'webpack'])("the user's own worker, built by %s", async (tool) => {
    expect(await outcomeOf(`/own-${tool}/index.html`)).toEqual({ ...expected, worker: false });
  });

  test.each([
    [7, '/'],
    [7, '/app/'],
    [8, '/'],
    [8, '/app/'],
  ])("Vite %d's development server, with the base %s", async (major, base) => {
    const env = {
      ...process.env,
      HEADERS: JSON.stringify(headers),
      NO_COLOR: '1',
      NODE_ENV: 'development',
    };
    const args = [VITES[major], '--config', 'dev.config.js', '--host', '127.0.0.1', '--base', base];
    const server = spawn(process.execPath, args, { cwd: project, env });
    let log = '';
    server.stdout.on('data', (text) => {
      log += text;
    });
    await whileRunning(server, async () => {
      const url = await waitFor(() => /http:\/\/127\.0\.0\.1:\S+/.exec(log)?.[0]);
      expect((await outcomeAt(url, cores)).outcome).toEqual(expected);
    });
  });

  test('Firefox', async () => {
    const page = html('/report.js', `${IMPORT_MAP}<script>${reportCores(cores)}</script>`);
    const { origin, requests } = await serve({
      folder: project,
      files: { '/report.html': page },
      headers,
    });
    const profile = await temporaryFolder();
    await writeFiles(profile, { 'user.js': LOOPBACK_ONLY });
    const args = ['--headless', '--no-remote', '--profile', profile, `${origin}/report.html`];
    await whileRunning(spawn(await firefoxBinary(), args, { stdio: 'ignore' }), async () => {
      const report = await waitFor(() => requests.find((path) => path.startsWith('/done/')));
      expect(decodeURIComponent(report.slice('/done/'.length))).toBe(JSON.stringify(expected));
    });
  });
});

const report = (tool, ...args) =>
  script(`node_modules/.bin/${tool}`, ...args).catch((error) => `${error.stdout}${error.stderr}`);

test('publint finds nothing', async () => {
  expect(await report('publint', '--strict', tarball)).toContain('All good');
});

test('attw finds nothing in the JavaScript entries', async () => {
  // Node can require an ES module from 20.19, which attw does not model.
  const flags = ['--ignore-rules', 'cjs-resolves-to-esm', '--no-definitely-typed'];
  flags.push('--exclude-entrypoints', 'siskin.wasm', 'siskin-relaxed.wasm');
  expect(await report('attw', tarball, ...flags)).toContain('No problems found');
});
