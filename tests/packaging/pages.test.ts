// The installed package, with no configuration, in the ways that pages are built and served.
// Those that need a download or a development server are in matrix.slow.test.ts.
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { serve } from '../browser/site.ts';
import {
  classifier,
  html,
  MODEL_PATH,
  outcomeAt,
  PAGES,
  program,
  RESULTS,
  unbundled,
} from './app.ts';
import { createProject, output, pack } from './project.ts';

const PACKAGE = unbundled('siskin');

const STRICT_POLICY = {
  'content-security-policy':
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'",
};

const project = await createProject(await pack(), {
  'index.html': html('/main.js'),
  'main.js': program(),
  'unbundled.html': html('/unbundled.js'),
  'unbundled.js': program(unbundled),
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

const tool = (path, args) => output(resolve('node_modules/.bin', path), args, project);

await tool('vite', ['build', '--outDir', 'vite']);
await tool('esbuild', ['main.js', '--bundle', '--format=esm', '--outdir=esbuild']);
const esbuilt = { folder: join(project, 'esbuild'), files: { '/index.html': html('/main.js') } };

describe.each(PAGES)('on $name', ({ headers, cores, threads }) => {
  const inWorker = { worker: true, threads, ...RESULTS };
  const strict = { ...headers, ...STRICT_POLICY };

  async function open(site, path = '/index.html') {
    const files = { [MODEL_PATH]: classifier, ...site.files };
    return outcomeAt((await serve({ headers, ...site, files })).origin + path, cores);
  }

  test('a Vite 8 build runs in a worker, under a strict policy', async () => {
    const { outcome } = await open({ folder: join(project, 'vite'), headers: strict });
    expect(outcome).toEqual(inWorker);
  });

  test('the files as they are break no rule of a strict policy', async () => {
    const { outcome, page } = await open({ folder: project, headers: strict }, '/unbundled.html');
    expect(outcome).toEqual(inWorker);
    expect(await page.evaluate('violations')).toEqual([]);
  });

  test('an esbuild bundle runs in a worker, from the inline copies', async () => {
    expect((await open(esbuilt)).outcome).toEqual(inWorker);
  });

  test('an esbuild bundle under a strict policy runs on the calling thread', async () => {
    const { outcome } = await open({ ...esbuilt, headers: strict });
    expect(outcome).toEqual({ worker: false, threads: 1, ...RESULTS });
  });

  test('the package runs in a worker from another origin', async () => {
    const cdn = await serve({ folder: project, headers: { 'access-control-allow-origin': '*' } });
    const main = program((entry) => unbundled(entry, cdn.origin));
    const files = { '/index.html': html('/main.js'), '/main.js': main };
    expect((await open({ files })).outcome).toEqual(inWorker);
  });

  test('an AudioWorklet runs a model on every block', async () => {
    const { outcome } = await open({
      folder: project,
      files: { '/index.html': html('/audio.js') },
    });
    expect(outcome).toEqual({ sum: 3, samples: [0.25] });
  });
});

test('Vite emits no inline copy', async () => {
  const assets = await readdir(join(project, 'vite/assets'));
  expect(assets.filter((name) => name.endsWith('.js')).sort()).toEqual([
    expect.stringMatching(/^index-/),
    expect.stringMatching(/^siskin-worker-/),
  ]);
});
