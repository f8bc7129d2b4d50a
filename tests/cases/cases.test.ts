import { readdirSync, readFileSync } from 'node:fs';
import { load } from 'siskin';
import { outputsDifference } from '../support/compare.ts';
import { CONFIGURATIONS } from '../support/engines.ts';
import { tensor } from '../support/tensors.ts';

const read = (name, file) => readFileSync(new URL(`${name}/${file}`, import.meta.url));

const toTensors = (listed) =>
  Object.fromEntries(
    Object.entries(listed).map(([name, t]) => [name, tensor(t.dtype, t.shape, t.data)]),
  );

const names = readdirSync(new URL('.', import.meta.url), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => entry.name);

describe.each(CONFIGURATIONS)('$name', ({ options }) => {
  test.each(names)('%s', async (name) => {
    const { runs, rtol, atol } = JSON.parse(read(name, 'case.json'));
    const model = await load(read(name, 'model.onnx'), options);
    const differences = [];
    for (const { inputs, outputs } of runs) {
      const actual = await model.run(toTensors(inputs));
      differences.push(outputsDifference(actual, toTensors(outputs), { rtol, atol }));
    }
    model.dispose();
    expect(differences).toEqual(runs.map(() => undefined));
  });
});
