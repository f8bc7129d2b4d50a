import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { load } from 'siskin';
import { node, writeModel } from '../support/onnx-writer.ts';
import { scratchFolder } from '../support/scratch.ts';
import { vector } from '../support/tensors.ts';
import { operator, writeTflite } from '../tflite/writer.ts';
import { dot, peerEmbeddings } from './minilm.ts';
import {
  expectToFitItsWidth,
  rowsOf,
  startServer,
  startSite,
  textOnceItMatches,
  upload,
} from './site.ts';

const visit = await startSite();
const emptyCache = scratchFolder();

test('the index leads to each demo by keyboard, and is isolated', async () => {
  const page = await visit('');
  const reached = [];
  for (let i = 0; i < 4; i++) {
    await page.keyboard.press('Tab');
    reached.push(await page.evaluate(() => document.activeElement.pathname));
  }
  expect(reached).toEqual(['/camera/', '/search/', '/playground/', '/race/']);
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
  await expectToFitItsWidth(page);
});

describe('search', () => {
  test("ranks by meaning as you type, with ONNX Runtime's similarities", async () => {
    const page = await visit('search/');
    await textOnceItMatches(page, 'results', /^Finches live on/);
    const question = 'my head hurts';
    await page.focus('#query');
    await page.keyboard.press('ControlOrMeta+A');
    await page.keyboard.type(question);
    // The search for the last keystroke is the last to write the status.
    await page.$eval('#status', (status) => status.replaceChildren());
    await page.dispatchEvent('#query', 'input');
    await textOnceItMatches(page, 'status', /^Searched 30 sentences/);
    const rows = await rowsOf(page, 'results');
    expect(rows[0][0]).toMatch(/migraine/);
    const [target, ...others] = await peerEmbeddings([question, ...rows.map(([text]) => text)]);
    // The page's model has 8-bit weights.
    for (const [i, [, , score]] of rows.entries()) {
      expect(Math.abs(score - dot(target, others[i]))).toBeLessThan(0.05);
    }
    await expectToFitItsWidth(page);

    await page.click('summary');
    await page.fill('#sentences', '<b>Aspirin</b> dulls pain.\n\nCopper conducts well.');
    await textOnceItMatches(page, 'results', /^<b>Aspirin<\/b> dulls pain.*Copper/);
  });

  test('says what failed when the hub has no such file, and the terminal says why', async () => {
    const hub = createServer((_, response) => response.writeHead(404).end());
    await new Promise((resolve) => hub.listen(0, '127.0.0.1', resolve));
    const HF_ENDPOINT = `http://127.0.0.1:${hub.address().port}`;
    const server = await startServer({ SISKIN_CACHE: emptyCache, HF_ENDPOINT });
    try {
      const page = await visit(`${server.address}search/`);
      await textOnceItMatches(page, 'error', /^FETCH_FAILED: .*tokenizer.json.*See the terminal/);
      expect(await page.isVisible('#progress')).toBe(false);
      expect(server.log()).toMatch(/Cannot download .*HTTP 404/);
    } finally {
      server.stop();
      hub.close().closeAllConnections();
    }
  });
});

/** Its `output` is [3, 5] for each row of ones, which is what the pages make up. */
const twoStepModel = (input = 'x', output = 'y') =>
  writeModel({
    inputs: { [input]: ['int32', ['rows', 2]] },
    initializers: { a: vector('int32', [1, 1]), b: vector('int32', [1, 3]) },
    nodes: [
      node('Add', ['a', 'b'], 'sum'),
      node('Identity', [input], 'same'),
      { ...node('Add', ['same', 'sum'], output), name: output },
    ],
    outputs: { [output]: ['int32', ['rows', 2]] },
  });

describe('playground', () => {
  async function labelsOf(page, stage: string): Promise<string[]> {
    await page.waitForSelector(`#${stage}-graph img`);
    return page.$eval(`#${stage}-graph img`, async (image) => {
      await image.decode();
      const svg = await (await fetch(image.src)).text();
      const texts = new DOMParser().parseFromString(svg, 'image/svg+xml').querySelectorAll('text');
      return [...texts].map(({ textContent }) => textContent);
    });
  }

  test("shows the sample's ports, graphs and profile", async () => {
    const page = await visit('playground/');
    const status = await textOnceItMatches(page, 'status', /^The fastest run took/);
    // BlazeFace gives a score and 16 numbers for each of its 896 boxes.
    expect((await rowsOf(page, 'inputs'))[0][0]).toBe('input\nfloat32 [1, 128, 128, 3]');
    expect((await rowsOf(page, 'outputs')).map(([title]) => title)).toEqual([
      'regressors\nfloat32 [1, 896, 16]',
      'classificators\nfloat32 [1, 896, 1]',
    ]);
    const times = await rowsOf(page, 'times');
    const total = times.reduce((sum, [, , ms]) => sum + Number.parseFloat(ms), 0);
    // Each figure is rounded.
    expect(Math.abs(total - Number(/[\d.]+/.exec(status)))).toBeLessThan(0.04 + 0.05 * total);
    expect(times.join()).toMatch(/Conv/);
    expect(await labelsOf(page, 'file')).toContain('DEPTHWISE_CONV_2D');
    expect(await labelsOf(page, 'optimized')).toContain('Conv');
    await expectToFitItsWidth(page);
  });

  test('runs a dropped model at a typed shape, keeps its names as text, and saves it', async () => {
    const input = '<img src=x onerror="document.title=1">';
    const output = '"]; </text><script>document.title=1</script>&lt;';
    const page = await visit('playground/');
    await textOnceItMatches(page, 'about', /BlazeFace/);
    const dataTransfer = await page.evaluateHandle(
      (bytes) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(bytes)], '<i>small.onnx'));
        return transfer;
      },
      [...twoStepModel(input, output)],
    );
    await page.dispatchEvent('body', 'drop', { dataTransfer });
    await textOnceItMatches(page, 'outputs', /\[1, 2\]3 to 5/);
    await page.fill('#inputs input', '7, 2');
    await page.keyboard.press('Enter');
    await textOnceItMatches(page, 'outputs', /\[7, 2\]/);
    expect(await rowsOf(page, 'inputs')).toEqual([[`${input}\nint32 [rows, 2]`, '']]);
    expect(await rowsOf(page, 'outputs')).toEqual([[`${output}\nint32 [7, 2]`, '3 to 5']]);
    expect(await labelsOf(page, 'file')).toEqual(
      expect.arrayContaining([input, output, 'Identity']),
    );
    expect(await labelsOf(page, 'optimized')).toEqual(expect.arrayContaining([input, output]));
    expect(await page.textContent('#file-count')).toBe('3 nodes');
    expect(await page.textContent('#optimized-count')).toBe('1 node');
    expect(await page.locator('main script, main i, main img:not(.graph > img)').count()).toBe(0);
    expect(await page.title()).toBe('Playground · Siskin');
    await expectToFitItsWidth(page);

    await page.fill('#inputs input', '7, 3');
    await page.keyboard.press('Enter');
    await textOnceItMatches(page, 'error', /^INVALID_INPUT: .*\[7,3\]/);

    const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')]);
    expect(download.suggestedFilename()).toMatch(/small\.siskin$/);
    const saved = await load(await readFile(await download.path()));
    const results = await saved.run({ [input]: { shape: [1, 2], data: [10, 20] } });
    saved.dispose();
    expect([...results[output].data]).toEqual([12, 24]);
  });

  test('names the fault of a file, still draws an unsupported model, and recovers', async () => {
    const page = await visit('playground/');
    await textOnceItMatches(page, 'about', /BlazeFace/);
    await page.setInputFiles('#file', upload('page.onnx', '<!doctype html><title>404</title>'));
    await textOnceItMatches(page, 'error', /^INVALID_MODEL: .*HTML/);
    expect(await page.isVisible('#report')).toBe(false);

    const exotic = writeModel({
      opset: { '': 17, 'com.acme': 1 },
      inputs: { x: ['float32', [1]] },
      nodes: [node('com.acme.Warp', ['x'], 'y')],
      outputs: { y: ['float32', [1]] },
    });
    await page.setInputFiles('#file', upload('exotic.onnx', exotic));
    await textOnceItMatches(page, 'error', /^UNSUPPORTED: .*com.acme.Warp/);
    expect(await labelsOf(page, 'file')).toContain('com.acme.Warp');
    expect(await page.isDisabled('#save')).toBe(true);

    const weights = { ...vector('int32', [0, 0]), external: { location: 'weights.bin' } };
    const inTwoFiles = writeModel({
      inputs: { x: ['int32', [2]] },
      initializers: { weights },
      nodes: [node('Add', ['x', 'weights'], 'y')],
      outputs: { y: ['int32', [2]] },
    });
    await page.setInputFiles('#file', [
      upload('weights.bin', new Uint8Array(Int32Array.of(40, 1234).buffer)),
      upload('model.onnx', inTwoFiles),
    ]);
    await textOnceItMatches(page, 'outputs', /41 to 1235/);
  });
});

describe('race', () => {
  async function finish(page) {
    await page.focus('#start');
    await page.keyboard.press('Enter');
    const verdict = await textOnceItMatches(page, 'status', /times as fast/);
    const [[ours, , ourMs], [peer, , peerMs]] = await rowsOf(page, 'times');
    const ratio = Number.parseFloat(peerMs) / Number.parseFloat(ourMs);
    const [, winner, factor] = /^(\S+) is ([\d.]+)/.exec(verdict);
    expect((winner === ours ? factor : 1 / factor) / ratio).toBeCloseTo(1, 1);
    return { peer, agreement: await page.textContent('#agreement') };
  }

  test.each([
    ['face-landmark', 'LiteRT.js'],
    ['blazeface-front', 'onnxruntime-web'],
  ])('%s gives what %s does, on the most threads', async (sample, peer) => {
    const page = await visit('race/');
    await textOnceItMatches(page, 'status', /^Ready/);
    await page.selectOption('#sample', sample);
    await page.selectOption('#threads', { index: (await page.locator('#threads *').count()) - 1 });
    expect(await finish(page)).toEqual({
      peer,
      agreement: expect.stringMatching(/^The outputs agree/),
    });
    await expectToFitItsWidth(page);
  });

  test("takes a picked TFLite file by its signature's names", async () => {
    const pair = { dtype: 'float32', shape: [2] };
    const file = await writeTflite({
      tensors: { x: pair, y: pair },
      inputs: ['x'],
      outputs: ['y'],
      operators: [operator('NEG', ['x'], ['y'])],
      signatures: {
        serving_default: { subgraph: 0, inputs: { value: 'x' }, outputs: { negative: 'y' } },
      },
    });
    const page = await visit('race/');
    await textOnceItMatches(page, 'status', /^Ready/);
    await page.setInputFiles('#file', upload('negate.bin', file));
    expect(await finish(page)).toEqual({
      peer: 'LiteRT.js',
      agreement: expect.stringMatching(/^The outputs agree/),
    });
  });

  test('takes a picked file, and tells when the outputs differ', async () => {
    const noise = writeModel({
      inputs: { x: ['float32', [64]] },
      nodes: [node('RandomUniformLike', ['x'], 'y')],
      outputs: { y: ['float32', [64]] },
    });
    const page = await visit('race/');
    await textOnceItMatches(page, 'status', /^Ready/);
    await page.setInputFiles('#file', upload('noise.onnx', noise));
    expect((await finish(page)).agreement).toMatch(/^The outputs differ.*"y"/);

    await page.setInputFiles('#file', upload('cut.onnx', twoStepModel().subarray(0, 40)));
    await page.click('#start');
    await textOnceItMatches(page, 'error', /^INVALID_MODEL/);
  });
});
