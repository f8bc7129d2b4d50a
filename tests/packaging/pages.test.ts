// The installed package, with no configuration, in the ways that pages are built and served.
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { ISOLATED, serve, visit } from '../browser/site.ts';
import { createProject, output, pack } from './project.ts';

const PACKAGE = '/node_modules/siskin/dist/index.js';

const STRICT_POLICY = {
  'content-security-policy':
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; connect-src 'self'",
};

const html = (script) => `<!doctype html><script type="module" src="${script}"></script>`;

const program = (specifier) => `
  import { load } from '${specifier}';
  globalThis.violations = [];
  addEventListener('securitypolicyviolation', (event) => violations.push(event.blockedURI));
  globalThis.outcome = load('/add.onnx', { threads: 2 }).then(async (model) => {
    const { sum } = await model.run({ a: [1, 2], b: [10, 20] });
    return { worker: model.worker, threads: model.threads, sum: [...sum.data] };
  });`;

const project = await createProject(await pack(), {
  'index.html': html('/main.js'),
  'main.js': program('siskin'),
  'unbundled.html': html('/unbundled.js'),
  'unbundled.js': program(PACKAGE),
  'doubler.js': `
    import { load } from '${PACKAGE}';
    registerProcessor('doubler', class extends AudioWorkletProcessor {
      constructor({ processorOptions: { bytes, wasm } }) {
        super();
        load(bytes, { wasm })
          .then(async (model) => {
            this.model = model;
            return (await model.run({ a: [1], b: [2] })).sum.data[0];
          })
          .catch((error) => error.message)
          .then((result) => this.port.postMessage(result));
      }
      process([[input]], [[sum]]) {
        this.model.runSync({ a: input, b: input }, { into: { sum } });
        return true;
      }
    });`,
  'audio.js': `
    import { compileEngine } from '${PACKAGE}';
    globalThis.outcome = (async () => {
      const context = new OfflineAudioContext(1, 1024, 16000);
      await context.audioWorklet.addModule('/doubler.js');
      const bytes = await (await fetch('/add.onnx')).arrayBuffer();
      const processorOptions = { bytes, wasm: await compileEngine() };
      const doubler = new AudioWorkletNode(context, 'doubler', { processorOptions });
      const { data: sum } = await new Promise((resolve) => (doubler.port.onmessage = resolve));
      const source = new ConstantSourceNode(context, { offset: 0.125 });
      source.connect(doubler).connect(context.destination);
      source.start();
      return { sum, samples: [...new Set((await context.startRendering()).getChannelData(0))] };
    })();`,
});

async function outcomeAt(url) {
  const { page, problems } = await visit(url);
  const outcome = await page.evaluate('outcome');
  expect(problems).toEqual([]);
  return { outcome, page };
}

const tool = (path, args) => output(resolve('node_modules/.bin', path), args, project);

await tool('vite', ['build', '--outDir', 'vite']);
await tool('esbuild', ['main.js', '--bundle', '--format=esm', '--outdir=esbuild']);
const esbuilt = { folder: join(project, 'esbuild'), files: { '/index.html': html('/main.js') } };

describe.each([
  { name: 'an isolated page', headers: ISOLATED, threads: 2 },
  { name: 'an ordinary page', headers: {}, threads: 1 },
])('on $name', ({ headers, threads }) => {
  const inWorker = { worker: true, threads, sum: [11, 22] };
  const strict = { ...headers, ...STRICT_POLICY };

  test('a Vite build runs in a worker, under a strict policy', async () => {
    const { origin } = await serve({ folder: join(project, 'vite'), headers: strict });
    expect((await outcomeAt(`${origin}/index.html`)).outcome).toEqual(inWorker);
  });

  test('the files as they are break no rule of a strict policy', async () => {
    const { origin } = await serve({ folder: project, headers: strict });
    const { outcome, page } = await outcomeAt(`${origin}/unbundled.html`);
    expect(outcome).toEqual(inWorker);
    expect(await page.evaluate('violations')).toEqual([]);
  });

  test('an esbuild bundle runs in a worker, from the inline copies', async () => {
    const { origin } = await serve({ ...esbuilt, headers });
    expect((await outcomeAt(`${origin}/index.html`)).outcome).toEqual(inWorker);
  });

  test('an esbuild bundle under a strict policy runs on the calling thread', async () => {
    const { origin } = await serve({ ...esbuilt, headers: strict });
    const { outcome } = await outcomeAt(`${origin}/index.html`);
    expect(outcome).toEqual({ worker: false, threads: 1, sum: [11, 22] });
  });

  test('the package runs in a worker from another origin', async () => {
    const cdn = await serve({ folder: project, headers: { 'access-control-allow-origin': '*' } });
    const files = { '/index.html': html('/main.js'), '/main.js': program(cdn.origin + PACKAGE) };
    const { origin } = await serve({ files, headers });
    expect((await outcomeAt(`${origin}/index.html`)).outcome).toEqual(inWorker);
  });

  test('an AudioWorklet runs a model on every block', async () => {
    const files = { '/audio.html': html('/audio.js') };
    const { origin } = await serve({ folder: project, files, headers });
    expect((await outcomeAt(`${origin}/audio.html`)).outcome).toEqual({ sum: 3, samples: [0.25] });
  });
});

test('Vite emits no inline copy', async () => {
  const assets = await readdir(join(project, 'vite/assets'));
  expect(assets.filter((name) => name.endsWith('.js')).sort()).toEqual([
    expect.stringMatching(/^index-/),
    expect.stringMatching(/^siskin-worker-/),
  ]);
});
