// Failed allocations in the lowering, the rewrites and the kernels of every operator.
import { expect, test } from '@jest/globals';
import { readSamples } from '../siskin/samples.ts';
import { watchedEngine } from '../support/watched-engine.ts';
import { CASES } from '../tflite/cases/all.ts';
import { writeTflite } from '../tflite/writer.ts';
import { refuseAllocations, runsOf } from './refusals.ts';

const MOST_POINTS = Number(process.env.SISKIN_REFUSALS ?? 4);
const DRAWS = /bernoulli|random|training_dropout|multinomial/i;

async function expectSurvival(samples) {
  const engine = await watchedEngine();
  const found = [];
  let total = 0;
  for (const { name, model, inputs } of samples.filter(({ name }) => !DRAWS.test(name))) {
    const work = runsOf(model, [inputs]);
    const { faults, refusals } = await refuseAllocations(engine, work, MOST_POINTS);
    found.push(...faults.map((fault) => `${name}: ${fault}`));
    total += refusals;
  }
  expect(found).toEqual([]);
  expect(total).toBeGreaterThan(2 * samples.length);
}

test("ONNX's backend tests survive failed allocations", async () => {
  await expectSurvival(await readSamples());
}, 3_600_000);

test("TFLite's operators survive failed allocations", async () => {
  const samples = [];
  for (const each of CASES) samples.push({ ...each, model: await writeTflite(each.model) });
  await expectSurvival(samples);
}, 3_600_000);
