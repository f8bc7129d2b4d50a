import { readFile } from 'node:fs/promises';
import { load } from 'siskin';
import { peerContenders } from '../../bench/contenders.ts';
import { modelUrl } from '../../bench/measure.ts';
import { startServer } from '../../bench/server.ts';
import { Stage } from '../../bench/stage.ts';
import { comparableModels, findModel } from '../../scripts/models/catalog.ts';
import { fetchModel } from '../../scripts/models/fetch.ts';
import { seededInputs } from '../../scripts/models/inputs.ts';
import { tfliteSets } from '../../scripts/models/tflite-sets.ts';
import { launchChromium } from '../../scripts/toolchain/chromium.ts';
import { outputsDifference } from '../support/compare.ts';
import { CONFIGURATIONS } from '../support/engines.ts';
import { elementCount, tensor } from '../support/tensors.ts';
import { askLiteRt, fromBase64, runLiteRt } from './litert.ts';
import { MEDIAPIPE } from './mediapipe.ts';

async function expectAgreement(entry, expected, prepare = (outputs) => outputs) {
  const tolerance = { rms: entry.tolerance ?? 1e-4 };
  for (const [i, { options }] of CONFIGURATIONS.entries()) {
    const model = await load(await fetchModel(entry), { ...options, threads: i < 2 ? 1 : 2 });
    const outputs = await model.run(seededInputs(entry.inputs));
    model.dispose();
    expect(outputsDifference(prepare(outputs), expected, tolerance)).toBeUndefined();
  }
}

const flat = (arrays) =>
  Object.fromEntries(
    Object.entries(arrays).map(([name, { data = arrays[name] }]) => [
      name,
      tensor('float32', [data.length], data),
    ]),
  );

describe('gives the outputs of LiteRT.js', () => {
  const entries = [
    ...comparableModels.filter(({ format }) => format === 'tflite'),
    ...Object.values(tfliteSets).flat(),
  ];
  let server: Awaited<ReturnType<typeof startServer>>;
  let browser: Awaited<ReturnType<typeof launchChromium>>;

  beforeAll(async () => {
    const files = {};
    for (const entry of entries) files[modelUrl(entry)] = await fetchModel(entry);
    server = await startServer(files);
    browser = await launchChromium();
  }, 600_000);

  afterAll(async () => {
    await browser?.close();
    server?.close();
  });

  test.each(entries)('$name', async (entry) => {
    const schedule = { warmUpMs: 0, rounds: 0, turnMs: 0 };
    const stage = new Stage(
      browser,
      await browser.newBrowserCDPSession(),
      server.pageUrl,
      schedule,
    );
    const task = { modelUrl: modelUrl(entry), inputs: entry.inputs, threads: 1 };
    const peer = await stage.enter(peerContenders(entry, 1)[0], task);
    const expected = await peer.call('outputs');
    await stage.clear();
    await expectAgreement(entry, flat(expected), flat);
  });
});

test("face-landmark-attention gives LiteRT's outputs, with MediaPipe's arithmetic", async () => {
  const entry = findModel('face-landmark-attention');
  const { file, cut } = await askLiteRt('cut_out_custom', await readFile(await fetchModel(entry)));
  const inputs = seededInputs(entry.inputs);
  for (const { output, shape } of cut) {
    inputs[output] = tensor('float32', shape, Array(elementCount(shape)).fill(0));
  }
  // Each pass gets one more custom operator right along every path: a matrix, a crop, a landmark.
  let values = {};
  for (let pass = 0; pass < 4; pass++) {
    [values] = await runLiteRt(fromBase64(file), [inputs], 'builtin');
    for (const { op, options, inputs: names, output } of cut) {
      [inputs[output]] = MEDIAPIPE[op](
        names.map((name) => values[name]),
        options,
      );
    }
  }
  const model = await load(await fetchModel(entry));
  const names = model.outputs.map(({ name }) => name);
  model.dispose();
  expect(names).toHaveLength(7);
  await expectAgreement(entry, Object.fromEntries(names.map((name) => [name, values[name]])));
}, 600_000);
