// Holds the large models to native ONNX Runtime, on both engines.
import { readFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { load } from 'siskin';
import { runScript, ScriptError } from '../../../scripts/command.ts';
import { findModel, modelSets } from '../../../scripts/models/catalog.ts';
import { fetchFile, fetchModel } from '../../../scripts/models/fetch.ts';
import { seededInputs } from '../../../scripts/models/inputs.ts';
import { languageInputs, promptTokens } from '../../../scripts/models/large-models.ts';
import { outputsDifference, relativeRms } from '../../support/compare.ts';
import { ENGINES } from '../../support/engines.ts';
import { runNative } from './oracle.ts';

const usage = `Compares the large models with native ONNX Runtime.

npm run test:models -- [PATTERN] [options]
  PATTERN      only the models whose names match it
  --relaxed    only the relaxed SIMD engine
  --no-build   test dist/ as it stands`;

const FLOAT_ERROR = 1e-4;
const OF_PEER_ERROR = 1.25;
const NEW_TOKENS = 32;

/** Rounded activations make the error of one input a matter of luck. */
const SEEDS = [1, 2, 3, 4, 5, 6];

/** One of Kokoro's voices: a style for each length of text. On noise its vocoder blows up. */
const VOICE = {
  package: 'kokoro-js@1.2.1',
  path: 'voices/af_heart.bin',
  bytes: 522240,
  sha256: 'd583ccff3cdca2f7fae535cb998ac07e9fcb90f09737b9a41fa2734ec44a8f0b',
};

async function inputsOf(entry, seed = 1) {
  const inputs = seededInputs(entry.inputs, seed);
  if (inputs.style) {
    const styles = new Float32Array(new Uint8Array(await readFile(await fetchFile(VOICE))).buffer);
    inputs.style.data.set(styles.subarray((14 + seed) * 256, (15 + seed) * 256));
  }
  return inputs;
}

const nativeOutputs = async (entry, seed = 1) =>
  runNative(await fetchModel(entry), await inputsOf(entry, seed));
const worstError = (actual, expected) =>
  Math.max(...Object.keys(expected).map((name) => relativeRms(actual[name], expected[name])));
const figure = (error: number) => error.toExponential(1);

/** Each check gives what it found, or throws. */
async function agrees(model, entry) {
  const expected = await nativeOutputs(entry);
  const actual = await model.run(await inputsOf(entry));
  const difference = outputsDifference(actual, expected, { rms: FLOAT_ERROR });
  if (difference) throw new Error(difference);
  return `off by ${figure(worstError(actual, expected))}`;
}

/**
 * Rounding shifts a voice's phases and the lengths of its sounds, after which its samples share
 * nothing with the float model's. Its loudness still does.
 */
function comparable(outputs) {
  if (!outputs.waveform) return outputs;
  const { data } = outputs.waveform;
  const loudness = Math.sqrt(data.reduce((sum, x) => sum + x * x, 0) / data.length);
  return { loudness: { dtype: 'float32', shape: [1], data: Float32Array.of(loudness) } };
}

async function approximates(model, entry) {
  const errors = { ours: [], peers: [] };
  for (const seed of SEEDS) {
    const exact = comparable(await nativeOutputs(findModel(entry.original), seed));
    const expected = comparable(await nativeOutputs(entry, seed));
    const actual = comparable(await model.run(await inputsOf(entry, seed)));
    const difference = outputsDifference(actual, expected, {
      rms: actual.loudness ? 0.2 : Infinity,
    });
    if (difference) throw new Error(difference);
    errors.ours.push(worstError(actual, exact));
    errors.peers.push(worstError(expected, exact));
  }
  const [ours, peers] = Object.values(errors).map(
    (each) => Math.hypot(...each) / Math.sqrt(SEEDS.length),
  );
  const found = `${figure(ours)} from the float32 model, and ONNX Runtime ${figure(peers)}`;
  if (!(ours <= OF_PEER_ERROR * peers)) throw new Error(found);
  return found;
}

/** The likeliest token after each of the last `count` positions. */
function likeliest({ shape, data }, count: number) {
  const [, length, vocabulary] = shape;
  return Array.from({ length: count }, (_, i) => {
    const row = data.subarray((length - count + i) * vocabulary).subarray(0, vocabulary);
    return row.reduce((best, logit, token) => (logit > row[best] ? token : best), 0);
  });
}

/** One pass of the peer over our text shows whether it would have chosen each token too. */
async function generatesAlike(model, entry) {
  const text = promptTokens.slice(0, 16);
  const caches = model.inputs.filter(({ name }) => name.startsWith('past'));
  const stream = model.stream({
    carry: Object.fromEntries(
      caches.map(({ name }) => [name, name.replace('past_key_values', 'present')]),
    ),
  });
  for (let past = 0, made = 0; made < NEW_TOKENS; made++) {
    const specs = languageInputs(text.slice(past), past).filter(
      ({ name }) => !name.startsWith('past'),
    );
    const { logits } = await stream.run(seededInputs(specs));
    past = text.length;
    text.push(...likeliest(logits, 1));
  }
  const whole = seededInputs(languageInputs(text.slice(0, -1), 0));
  const { logits } = await runNative(await fetchModel(entry), whole);
  const [ours, peers] = [text.slice(-NEW_TOKENS), likeliest(logits, NEW_TOKENS)];
  if (`${ours}` !== `${peers}`) throw new Error(`generates ${ours}, not ${peers}`);
  return `generates the same ${NEW_TOKENS} tokens on a stream`;
}

async function check(entry, wasm) {
  const model = await load(await fetchModel(entry), { wasm, worker: false, threads: 1 });
  try {
    const found = await (entry.original ? approximates : agrees)(model, entry);
    const generates = entry.name === 'smollm2-f32-token';
    return generates ? `${found}; ${await generatesAlike(model, entry)}` : found;
  } finally {
    model.dispose();
  }
}

await runScript(async () => {
  const flag = { type: 'boolean' };
  const { values, positionals } = parseArgs({
    options: { relaxed: flag, 'no-build': flag, help: flag },
    allowPositionals: true,
  });
  if (values.help) return console.log(usage);
  const entries = Object.values(modelSets)
    .flat()
    .filter(({ name, format }) => format === 'onnx' && name.match(positionals[0] ?? ''));
  if (entries.length === 0) throw new ScriptError(`No model matches "${positionals[0]}".`);
  let failures = 0;
  for (const entry of entries) {
    for (const { name, wasm } of ENGINES.slice(values.relaxed ? 1 : 0)) {
      try {
        console.log(`ok      ${entry.name}, ${name}: ${await check(entry, wasm)}`);
      } catch (error) {
        failures++;
        console.log(`FAILED  ${entry.name}, ${name}: ${error.message}`);
      }
    }
  }
  if (failures > 0) throw new ScriptError(`${failures} failed.`);
});
