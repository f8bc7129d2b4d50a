// Adds a file to version-1/ for each sample that has a primitive, or a kind of one, that none has.
import { mkdirSync, writeFileSync } from 'node:fs';
import { convert } from 'siskin';
import { generate } from '../random/generate.ts';
import { toModel } from '../random/trial.ts';
import { runOracle } from '../support/oracle.ts';
import { CASES } from '../tflite/cases/all.ts';
import { runLiteRt } from '../tflite/litert.ts';
import { writeTflite } from '../tflite/writer.ts';
import { differenceFrom, FOLDER, featuresOf, readFrozen, toJson } from './frozen.ts';
import { OWN_SAMPLES } from './samples.ts';

const RANDOM_GRAPHS = Number(process.env.RANDOM_COUNT ?? 400);
const MOST_RANDOM_BYTES = 4096;

const byOnnxRuntime = (inputs, outputs) => ({
  reference: 'onnxruntime-web',
  runs: [{ inputs, outputs }],
});

/** The generator has had onnxruntime compute every value. */
const firstRun = (values) => Object.fromEntries(values.map(({ name, runs }) => [name, runs[0]]));

async function* samples() {
  for (const { model, inputs } of OWN_SAMPLES) {
    const refer = async () => byOnnxRuntime(inputs, (await runOracle(model, [inputs]))[0]);
    yield { model, refer, mostBytes: Infinity };
  }
  for (let seed = 0; seed < RANDOM_GRAPHS; seed++) {
    const { trial } = await generate(seed);
    const refer = () => byOnnxRuntime(firstRun(trial.inputs), firstRun(trial.outputs));
    yield { model: toModel(trial), refer, mostBytes: MOST_RANDOM_BYTES };
  }
  for (const { model: spec, inputs, runs = 1, kernels, expected, equivalent } of CASES) {
    if (expected || equivalent) continue;
    const model = await writeTflite(spec);
    const refer = async () => {
      const results = await runLiteRt(model, Array(runs).fill(inputs), kernels);
      return { reference: 'LiteRT', runs: results.map((outputs) => ({ inputs, outputs })) };
    };
    yield { model, refer, mostBytes: MOST_RANDOM_BYTES };
  }
}

mkdirSync(FOLDER, { recursive: true });
const frozen = new Set<string>();
for (const { file } of readFrozen()) for (const each of await featuresOf(file)) frozen.add(each);

for await (const { model, refer, mostBytes } of samples()) {
  const file = await convert(model, { worker: false });
  const fresh = (await featuresOf(file)).filter((each) => !frozen.has(each));
  if (fresh.length === 0 || file.length > mostBytes) continue;
  const { reference, runs } = await refer();
  const json = toJson(reference, runs);
  if (json.length > mostBytes) continue;
  const difference = await differenceFrom(runs, file);
  console.log(difference ? `Left out ${fresh}: ${difference}` : `Froze ${fresh}`);
  if (difference) continue;
  const name = fresh[0].replace(/[^a-z\d]+/gi, '-');
  writeFileSync(new URL(`${name}.siskin`, FOLDER), file, { flag: 'wx' });
  writeFileSync(new URL(`${name}.json`, FOLDER), json, { flag: 'wx' });
  for (const each of fresh) frozen.add(each);
}
