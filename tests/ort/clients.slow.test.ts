// Unmodified libraries, with ONNX Runtime replaced through npm's overrides, against the real one.
import { readFileSync } from 'node:fs';
import { cp, readdir, readFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { miniLmFiles } from '../../scripts/models/catalog.ts';
import { fetchFile } from '../../scripts/models/fetch.ts';
import { browser, serve, visit } from '../browser/site.ts';
import { npmInstall, output, pack, temporaryFolder, writeFiles } from '../packaging/project.ts';
import { tensorDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { Random } from '../support/random.ts';
import { vector } from '../support/tensors.ts';

const CLIENTS = {
  '@huggingface/transformers': '4.3.2',
  '@ricky0123/vad-web': '0.0.31',
  '@gutenye/ocr-node': '1.4.8',
};
const RUNTIME_PACKAGES = ['onnxruntime-web', 'onnxruntime-node', 'onnxruntime-common'];
// One version for all clients, as a process can load only one native library.
const ONNX_RUNTIME = '1.30.0';
const TEXT = 'Small birds eat seeds';

/** One attention layer with a key-value cache, under the names that transformers.js expects. */
function decoder() {
  const random = new Random(5);
  const weights = (...shape) => random.tensor('float32', shape, [-1, 1]);
  const cache = ['float32', ['batch_size', 2, 'past_sequence_length', 8]];
  const ids = ['int64', ['batch_size', 'sequence_length']];
  const heads = (name) => [
    node('MatMul', ['x', `w${name}`], `${name}1`),
    node('Reshape', [`${name}1`, 'split'], `${name}2`),
    node('Transpose', [`${name}2`], name, { perm: [0, 2, 1, 3] }),
  ];
  return writeModel({
    inputs: {
      input_ids: ids,
      position_ids: ids,
      'past_key_values.0.key': cache,
      'past_key_values.0.value': cache,
    },
    initializers: {
      words: weights(50, 16),
      places: weights(32, 16),
      wq: weights(16, 16),
      wk: weights(16, 16),
      wv: weights(16, 16),
      head: weights(16, 50),
      split: vector('int64', [0, 0, 2, 8]),
      joined: vector('int64', [0, 0, 16]),
    },
    nodes: [
      node('Gather', ['words', 'input_ids'], 'word'),
      node('Gather', ['places', 'position_ids'], 'place'),
      node('Add', ['word', 'place'], 'x'),
      ...['q', 'k', 'v'].flatMap(heads),
      node('Concat', ['past_key_values.0.key', 'k'], 'present.0.key', { axis: 2 }),
      node('Concat', ['past_key_values.0.value', 'v'], 'present.0.value', { axis: 2 }),
      node('Transpose', ['present.0.key'], 'keys', { perm: [0, 1, 3, 2] }),
      node('MatMul', ['q', 'keys'], 'scores'),
      node('Softmax', ['scores'], 'shares'),
      node('MatMul', ['shares', 'present.0.value'], 'mixed'),
      node('Transpose', ['mixed'], 'rows', { perm: [0, 2, 1, 3] }),
      node('Reshape', ['rows', 'joined'], 'y'),
      node('MatMul', ['y', 'head'], 'logits'),
    ],
    outputs: { logits: 'float32', 'present.0.key': 'float32', 'present.0.value': 'float32' },
  });
}

async function projectFiles() {
  const page = await browser.newPage({ viewport: { width: 480, height: 120 } });
  await page.setContent(`<p style="font: 32px sans-serif; margin: 36px">${TEXT}`);
  const fetched = async (file) => readFile(await fetchFile(file));
  return {
    'text.png': await page.screenshot(),
    'models/minilm/config.json': '{ "model_type": "bert" }',
    'models/minilm/onnx/model.onnx': await fetched(miniLmFiles.model),
    'models/minilm/tokenizer.json': await fetched(miniLmFiles.tokenizer),
    'models/minilm/tokenizer_config.json': await fetched(miniLmFiles.tokenizerConfig),
    'models/decoder/config.json':
      '{ "model_type": "gpt2", "n_layer": 1, "n_head": 2, "n_embd": 16 }',
    'models/decoder/generation_config.json': '{}',
    'models/decoder/onnx/model.onnx': decoder(),
  };
}

async function install({ dependencies = {}, overrides }, files) {
  const manifest = { type: 'module', dependencies: { ...CLIENTS, ...dependencies }, overrides };
  const folder = await temporaryFolder();
  await cp('tests/ort/programs', folder, { recursive: true });
  await writeFiles(folder, {
    'package.json': JSON.stringify(manifest),
    ...files,
  });
  await npmInstall(folder);
  return folder;
}

const runInNode = async (folder) =>
  JSON.parse(
    (await output('env', ['ORT_DISABLE_TELEMETRY=1', process.execPath, 'node.js'], folder))
      .trim()
      .split('\n')
      .at(-1),
  );

/** With the lines of package.json that the documentation shows. */
async function installSwapped(files) {
  const [, lines] = /```json\n(.*?)```/s.exec(await readFile('docs/switching.md', 'utf8'));
  const destination = await temporaryFolder();
  await output('npm', ['run', 'pack:ort', '--', '--pack-destination', destination]);
  const paths = [await pack(), join(destination, ...(await readdir(destination)))];
  const tarballs = paths.map((path) => [basename(path), readFileSync(path)]);
  return install(JSON.parse(lines), { ...files, ...Object.fromEntries(tarballs) });
}

const files = await projectFiles();
const swapped = await installSwapped(files);
const overrides = Object.fromEntries(RUNTIME_PACKAGES.map((name) => [name, ONNX_RUNTIME]));
const expected = await runInNode(await install({ overrides }, files));

function expectSame({ embeddings, tokens, speech }) {
  for (const [got, wanted] of [
    [embeddings, expected.embeddings],
    [speech, expected.speech],
  ]) {
    expect(
      tensorDifference(vector('float32', got), vector('float32', wanted), { rms: 1e-4 }),
    ).toBeUndefined();
  }
  expect(tokens).toEqual(expected.tokens);
  expect(new Set(tokens).size).toBeGreaterThan(4);
}

test('transformers.js, vad-web and ocr-node in Node', async () => {
  const { packages } = JSON.parse(await readFile(join(swapped, 'package-lock.json'), 'utf8'));
  const runtimes = Object.keys(packages).filter((path) => /onnxruntime-\w+$/.test(path));
  expect([...new Set(runtimes.map((path) => packages[path].name))]).toEqual(['siskin-ort']);
  const results = await runInNode(swapped);
  expectSame(results);
  expect(results.text).toEqual(expected.text);
  expect(results.text.join()).toBe(TEXT);
});

test('transformers.js and vad-web in a page', async () => {
  await output(
    resolve('node_modules/.bin/esbuild'),
    ['page.js', '--bundle', '--format=esm', '--outfile=bundle.js'],
    swapped,
  );
  const index = {
    '/index.html': '<!doctype html><script type="module" src="/bundle.js"></script>',
  };
  const { page } = await visit(
    `${(await serve({ folder: swapped, files: index })).origin}/index.html`,
  );
  expectSame(await page.evaluate('outcome'));
});
