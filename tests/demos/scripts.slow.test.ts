import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { projectRoot } from '../../scripts/command.ts';
import { fetchFile } from '../../scripts/models/fetch.ts';
import { conversation, conversationTurns } from '../../scripts/models/samples.ts';
import { workplace } from '../cli/program.ts';
import { dot, peerEmbeddings } from './minilm.ts';
import { languageModel, peerContinuation, tokenizer, WORDS } from './tiny-language-model.ts';

const { folder, put, node } = workplace();
const demo = (name: string, ...args: string[]) =>
  node(join(projectRoot, `examples/${name}.ts`), ...args);

describe('embed-folder', () => {
  const texts = {
    'bread.txt': 'Bread rises because yeast gives off gas.',
    'deep/birds.md': '# Finches\n\nThey eat seeds.',
    'empty.txt': '',
  };
  mkdirSync(join(folder, 'notes/deep'), { recursive: true });
  for (const [name, text] of Object.entries(texts)) put(`notes/${name}`, text);
  put('notes/picture.png', 'not text');

  test("prints ONNX Runtime's embedding for each text file", async () => {
    const { stdout } = await demo('embed-folder', 'notes');
    const lines = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines.map(({ file }) => file)).toEqual(Object.keys(texts));
    for (const [i, expected] of (await peerEmbeddings(Object.values(texts))).entries()) {
      expect(dot(lines[i].embedding, expected)).toBeCloseTo(1, 5);
    }
  });

  test("ranks by a query, and reads a file past the model's 512 positions", async () => {
    mkdirSync(join(folder, 'long'));
    const opening = 'The invoice is due at the end of the month. '.repeat(55);
    put('long/a.txt', opening);
    put('long/b.txt', opening + 'Volcanoes erupt and spill lava. '.repeat(60));
    const { stdout } = await demo('embed-folder', 'long', '--query', 'magma');
    const [[first, firstFile], [second]] = stdout
      .trim()
      .split('\n')
      .map((l) => l.trim().split(/ +/));
    expect(firstFile).toBe('b.txt');
    expect(first - second).toBeGreaterThan(0.1);
  });
});

describe('detect-voice', () => {
  /** The share of the 30 seconds on which the printed stretches and the sample's own labels agree. */
  async function agreement(stdout: string) {
    const labels = readFileSync(await fetchFile(conversationTurns), 'utf8');
    const turns = [...labels.matchAll(/ 1 (\S+) (\S+)/g)].map(([, at, span]) => [+at, +at + +span]);
    const found = [...stdout.matchAll(/(\S+) to +(\S+) s/g)].map(([, start, end]) => [
      +start,
      +end,
    ]);
    const covers = (spans, time) => spans.some(([start, end]) => start <= time && time < end);
    const times = Array.from({ length: 3000 }, (_, i) => i / 100);
    return times.filter((time) => covers(turns, time) === covers(found, time)).length / 3000;
  }

  test('finds the speech that the sample is labelled with', async () => {
    const { stdout } = await demo('detect-voice');
    expect(await agreement(stdout)).toBeGreaterThan(0.96);
  });

  test('finds it at 44.1 kHz in 24-bit stereo too', async () => {
    const original = readFileSync(await fetchFile(conversation)).subarray(-2 * 480_000);
    const frames = 30 * 44100;
    const wav = Buffer.alloc(44 + 6 * frames);
    wav.write('RIFF....WAVEfmt ....................data');
    const longs = { 4: wav.length - 8, 16: 16, 24: 44100, 28: 6 * 44100, 40: 6 * frames };
    for (const [at, value] of Object.entries(longs)) wav.writeUInt32LE(value, +at);
    for (const [at, value] of Object.entries({ 20: 1, 22: 2, 32: 6, 34: 24 }))
      wav.writeUInt16LE(value, +at);
    // The left channel is silent.
    for (let i = 0; i < frames; i++) {
      wav.writeIntLE(256 * original.readInt16LE(2 * Math.floor((i * 160) / 441)), 47 + 6 * i, 3);
    }
    const { stdout } = await demo('detect-voice', put('stereo.wav', wav));
    expect(await agreement(stdout)).toBeGreaterThan(0.96);
  });
});

describe('generate-text', () => {
  mkdirSync(join(folder, 'tiny'));
  put('tiny/model.onnx', languageModel);
  put('tiny/tokenizer.json', JSON.stringify(tokenizer));
  put('tiny/tokenizer_config.json', '{}');
  const prompt = [3, 1, 4, 1, 5];
  const textOf = (tokens: number[]) => tokens.map((token) => WORDS[token]).join(' ');

  test('continues as ONNX Runtime does without a cache', async () => {
    const expected = await peerContinuation(prompt, 24);
    expect(new Set(expected).size).toBeGreaterThan(5);
    const result = await demo(
      'generate-text',
      textOf(prompt),
      '--model=tiny/model.onnx',
      '--tokens=24',
    );
    expect(result).toMatchObject({ status: 0, stdout: `${textOf(expected)}\n` });
  });

  test('takes URLs, and stops at the end token', async () => {
    const expected = await peerContinuation(prompt, 24);
    const end = [...new Set(expected)][4];
    const files = {
      '/model.onnx': languageModel,
      '/words/tokenizer.json': JSON.stringify(tokenizer),
      '/words/tokenizer_config.json': JSON.stringify({ eos_token: WORDS[end] }),
    };
    const server = createServer(({ url }, response) => response.end(files[url]));
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const origin = `http://127.0.0.1:${server.address().port}`;
    const options = [`--model=${origin}/model.onnx`, `--tokenizer=${origin}/words`];
    const { stdout } = await demo('generate-text', textOf(prompt), ...options);
    server.close();
    expect(stdout).toBe(`${textOf(expected.slice(0, expected.indexOf(end)))}\n`);
  });
});

test.each([
  [['embed-folder', 'missing'], /no such file or directory.*missing/],
  [['embed-folder', 'tiny'], /has no .txt or .md file/],
  [['detect-voice', 'tiny/model.onnx'], /not a WAV file/],
  [['generate-text', '--model=missing/model.onnx'], /Cannot read missing\/tokenizer.json/],
  [['generate-text', '--model=tiny/missing.onnx'], /tiny\/missing.onnx/],
  [['generate-text', '--tokens=many'], /the most tokens/],
])('%j fails with a reason and no stack trace', async (args, reason) => {
  const { status, stdout, stderr } = await demo(...args);
  expect({ status, stdout, stderr }).toEqual({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(reason),
  });
  expect(stderr).not.toMatch(/^\s+at /m);
});
