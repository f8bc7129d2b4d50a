// Published models of TensorFlow Lite Micro and LiteRT, with their expected outputs.
import { readdirSync, readFileSync } from 'node:fs';
import { load } from 'siskin';
import { CONFIGURATIONS } from '../support/engines.ts';
import { tensor } from '../support/tensors.ts';
import { quantizedDifference } from './compare.ts';

const SUITE = new URL('../../../shared/suites/tflite/', import.meta.url);

const read = (name, file) => readFileSync(new URL(`${name}/${file}`, SUITE));

const toTensors = (listed, unnamed) =>
  Object.fromEntries(
    Object.entries(listed).map(([name, t], i) => [
      name || `${unnamed}_${i}`,
      tensor(t.dtype, t.shape, t.data),
    ]),
  );

test.each(readdirSync(SUITE))('%s', async (name) => {
  const { runs, stream, ...tolerance } = JSON.parse(read(name, 'case.json'));
  for (const { options } of CONFIGURATIONS) {
    const model = await load(read(name, 'model.tflite'), options);
    const runner = stream ? model.stream() : model;
    const differences = [];
    for (const { inputs, outputs } of runs) {
      const actual = await runner.run(toTensors(inputs, 'input'));
      differences.push(quantizedDifference(actual, toTensors(outputs, 'output'), tolerance));
    }
    model.dispose();
    expect(differences).toEqual(runs.map(() => undefined));
  }
});
