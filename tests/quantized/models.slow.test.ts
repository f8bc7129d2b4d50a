// A quantized model is no further from its float original than 1.25 times the peer's error.
import { readFile } from 'node:fs/promises';
import { load } from 'siskin';
import { findModel } from '../../scripts/models/catalog.ts';
import { fetchModel } from '../../scripts/models/fetch.ts';
import { seededInputs } from '../../scripts/models/inputs.ts';
import { relativeRms } from '../support/compare.ts';
import { ENGINES } from '../support/engines.ts';
import { runOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { runLiteRt } from '../tflite/litert.ts';
import { IMAGE, seededMobileNet } from './mobilenet.ts';

const SEEDS = [1, 2, 3, 4, 5, 6];

function meanError(results, originals) {
  const errors = originals.flatMap((outputs, i) =>
    Object.keys(outputs).map((name) => relativeRms(results[i][name], outputs[name])),
  );
  return errors.reduce((sum, error) => sum + error) / errors.length;
}

async function expectAsGood(file, runs, originals, ofPeer, integerSteps: number) {
  const peerError = meanError(ofPeer, originals);
  expect(peerError).toBeLessThan(0.3);
  for (const { wasm } of ENGINES) {
    const model = await load(file, { wasm, threads: 2 });
    const results = [];
    for (const inputs of runs) results.push(await model.run(inputs));
    const { steps } = await model.profile(runs[0]);
    model.dispose();
    expect(meanError(results, originals)).toBeLessThan(1.25 * peerError);
    expect(steps.filter(({ op }) => op.startsWith('Integer'))).toHaveLength(integerSteps);
  }
}

test('the quantized all-MiniLM-L6-v2', async () => {
  const entries = ['minilm-128', 'minilm-int8-128'].map(findModel);
  const [original, file] = await Promise.all(
    entries.map(async (entry) => new Uint8Array(await readFile(await fetchModel(entry)))),
  );
  const runs = SEEDS.map((seed) =>
    seededInputs(
      entries[0].inputs.map((input) => ({ ...input, shape: [1 + (seed % 2), 19 * seed] })),
      seed,
    ),
  );
  // Six blocks of six products with weights.
  await expectAsGood(file, runs, await runOracle(original, runs), await runOracle(file, runs), 36);
}, 600_000);

describe('an int8 MobileNetV2 with seeded weights', () => {
  const runs = SEEDS.map((seed) => ({ image: new Random(10 + seed).tensor('float32', IMAGE) }));
  // 53 convolutions and 10 residual sums.
  const steps = 63;
  let files = null;
  let originals = [];

  beforeAll(async () => {
    files = await seededMobileNet();
    originals = await runLiteRt(files.float, runs, 'xnnpack');
  }, 600_000);

  test('in TFLite', async () => {
    const ofPeer = await runLiteRt(files.tflite, runs, 'xnnpack');
    await expectAsGood(files.tflite, runs, originals, ofPeer, steps);
  });

  test('in ONNX', async () => {
    await expectAsGood(files.onnx, runs, originals, await runOracle(files.onnx, runs), steps);
  });
});
