// More of the ways that pages are built and served; pages.test.ts has the quick ones.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { firefoxBinary } from '../../scripts/toolchain/chromium.ts';
import { browser, ISOLATED, serve, visit } from '../browser/site.ts';
import { createProject, output, pack, temporaryFolder } from './project.ts';

const TOOLS = [
  'vite7@npm:vite@7.1.12',
  'webpack@5.102.1',
  'webpack-cli@6.0.1',
  'publint@0.3.15',
  '@arethetypeswrong/cli@0.18.2',
];

// Firefox would otherwise look for updates and captive portals.
const LOOPBACK_ONLY = 'user_pref("network.dns.disabled", true);';

const html = (script, head = '') =>
  `<!doctype html>${head}<script type="module" src="${script}"></script>`;
const program = (specifier) => `
  import { load } from '${specifier}';
  globalThis.outcome = load(new URL('/add.onnx', location.href)).then(async (model) => {
    const { sum } = await model.run({ a: [1, 2], b: [10, 20] });
    return { worker: model.worker, threaded: model.threads > 1, sum: [...sum.data] };
  });`;
const IMPORT_MAP =
  '<script type="importmap">{"imports":{"siskin":"/node_modules/siskin/dist/index.js"}}</script>';

const tarball = await pack();
const project = await createProject(tarball, {
  'index.html': html('/main.js'),
  'main.js': program('siskin'),
  'mapped.html': html('/main.js', IMPORT_MAP),
  'own-worker.html': html('/own-worker.js'),
  'own-worker.js': `globalThis.outcome = new Promise((resolve) => {
    new Worker('/inside.js', { type: 'module' }).onmessage = ({ data }) => resolve(data);
  });`,
  'inside.js': `${program('/node_modules/siskin/dist/index.js')} outcome.then(postMessage);`,
  'report.html': html('/report.js', IMPORT_MAP),
  'report.js': `import './main.js'; outcome.then(JSON.stringify, String).then((text) => fetch('/done/' + btoa(text)));`,
  'vite.config.js': `export default { publicDir: false, server: { headers: JSON.parse(process.env.HEADERS ?? '{}') } };`,
  'server.js': `import * as siskin from 'siskin'; import 'siskin/ort'; import 'siskin/image'; console.log(typeof siskin.load);`,
  'typed.ts': `import { load } from 'siskin'; import { fromImage } from 'siskin/image'; import { Tensor } from 'siskin/ort';
    const model = await load('add.onnx');
    await model.run({ a: fromImage(new ImageData(1, 1)), b: { data: new Tensor('float32', [1]).dims } });`,
});
await output('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...TOOLS], project);

const script = (path, ...args) => output(process.execPath, [path, ...args], project);
const VITES = {
  7: join(project, 'node_modules/vite7/bin/vite.js'),
  8: resolve('node_modules/vite/bin/vite.js'),
};

for (const [major, vite] of Object.entries(VITES))
  await script(vite, 'build', '--base', `/vite${major}/`, '--outDir', `vite${major}`);
await script(
  'node_modules/webpack/bin/webpack.js',
  './main.js',
  '--mode',
  'production',
  '-o',
  'webpack',
);
await output(
  resolve('node_modules/.bin/esbuild'),
  ['main.js', '--bundle', '--format=iife', '--outdir=iife', '--log-level=error'],
  project,
);
const classic = (folder) => `<!doctype html><script src="/${folder}/main.js"></script>`;
const files = { '/webpack.html': classic('webpack'), '/iife.html': classic('iife') };

async function outcomeAt(url) {
  const { page } = await visit(url);
  return page.evaluate('outcome');
}

async function waitFor(find) {
  for (let poll = 0; poll < 600 && !find(); poll++)
    await new Promise((wake) => setTimeout(wake, 100));
  return find();
}

async function whileRunning(child, work) {
  try {
    return await work();
  } finally {
    child.kill();
    await once(child, 'close');
  }
}

describe.each([
  { name: 'an isolated page', headers: ISOLATED, threaded: true },
  { name: 'an ordinary page', headers: {}, threaded: false },
])('on $name', ({ headers, threaded }) => {
  const expected = { worker: true, threaded, sum: [11, 22] };
  const site = () => serve({ folder: project, files, headers });

  test.each([
    ['an import map', '/mapped.html'],
    ['a Vite 7 build with a base', '/vite7/index.html'],
    ['a Vite 8 build with a base', '/vite8/index.html'],
    ['webpack 5', '/webpack.html'],
    ['an esbuild iife', '/iife.html'],
  ])('%s', async (_, path) => {
    expect(await outcomeAt((await site()).origin + path)).toEqual(expected);
  });

  test("the user's own worker", async () => {
    expect(await outcomeAt(`${(await site()).origin}/own-worker.html`)).toEqual({
      ...expected,
      worker: false,
    });
  });

  test('a browser that reports 16 cores', async () => {
    const page = await browser.newPage();
    await page.addInitScript(
      "Object.defineProperty(navigator, 'hardwareConcurrency', { value: 16 })",
    );
    await page.goto(`${(await site()).origin}/mapped.html`);
    expect(await page.evaluate('outcome')).toEqual(expected);
    await page.close();
  });

  test.each(Object.entries(VITES))("Vite %s's development server", async (_, vite) => {
    const env = {
      ...process.env,
      HEADERS: JSON.stringify(headers),
      NO_COLOR: '1',
      NODE_ENV: 'development',
    };
    const server = spawn(process.execPath, [vite, '--host', '127.0.0.1', '--force'], {
      cwd: project,
      env,
    });
    let log = '';
    server.stdout.on('data', (text) => {
      log += text;
    });
    await whileRunning(server, async () => {
      expect(
        await outcomeAt(await waitFor(() => /http:\/\/127\.0\.0\.1:\d+/.exec(log)?.[0])),
      ).toEqual(expected);
    });
  });

  test('Firefox', async () => {
    const { origin, requests } = await site();
    const profile = await temporaryFolder();
    await writeFile(join(profile, 'user.js'), LOOPBACK_ONLY);
    const args = ['--headless', '--no-remote', '--profile', profile, `${origin}/report.html`];
    await whileRunning(spawn(await firefoxBinary(), args, { stdio: 'ignore' }), async () => {
      const report = await waitFor(() => requests.find((path) => path.startsWith('/done/')));
      expect(atob(report.slice('/done/'.length))).toBe(JSON.stringify(expected));
    });
  });
});

test.each([[[]], [['--conditions=browser']]])(
  'a server can import every entry, with %j',
  async (flags) => {
    expect(await output(process.execPath, [...flags, 'server.js'], project)).toBe('function\n');
  },
);

test.each([
  ['esnext', 'bundler'],
  ['nodenext', 'nodenext'],
])('tsc --strict with %s and %s', async (module, resolution) => {
  const flags = [
    '--noEmit',
    '--strict',
    '--target',
    'es2022',
    '--module',
    module,
    '--moduleResolution',
    resolution,
  ];
  const checking = script(resolve('node_modules/typescript/bin/tsc'), ...flags, 'typed.ts');
  expect(await checking.catch((error) => error.stdout || error.message)).toBe('');
});

test('publint and attw find nothing', async () => {
  const report = (run) => run.catch((error) => `failed: ${error.stdout}${error.stderr}`);
  expect(await report(output('npx', ['publint', '--strict', tarball], project))).toContain(
    'All good',
  );
  const attw = [
    'attw',
    tarball,
    '--profile',
    'esm-only',
    '--exclude-entrypoints',
    'siskin.wasm',
    'siskin-relaxed.wasm',
  ];
  expect(await report(output('npx', attw, project))).not.toContain('failed:');
});
