import { statSync } from 'node:fs';
import { convert, load } from 'siskin';
import { models } from '../../scripts/models/catalog.ts';
import { fetchModel } from '../../scripts/models/fetch.ts';
import { seededInputs } from '../../scripts/models/inputs.ts';
import { tfliteSets } from '../../scripts/models/tflite-sets.ts';
import { outputsDifference } from '../support/compare.ts';

test.each([...models, ...Object.values(tfliteSets).flat()])(
  '$name gives the same bits after convert and load, from a file of about its size',
  async (entry) => {
    const path = await fetchModel(entry);
    const file = await convert(path);
    const [original, converted] = [
      await load(path, { threads: 1 }),
      await load(file, { threads: 1 }),
    ];
    const inputs = seededInputs(entry.inputs);
    expect([converted.inputs, converted.outputs]).toEqual([original.inputs, original.outputs]);
    expect(
      outputsDifference(await converted.run(inputs), await original.run(inputs)),
    ).toBeUndefined();
    expect(file.length).toBeLessThan(1.1 * statSync(path).size + 50_000);
    original.dispose();
    converted.dispose();
  },
  600_000,
);
