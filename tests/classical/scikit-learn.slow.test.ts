// Real exports of scikit-learn, against native ONNX Runtime.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedFolder } from '../../scripts/cache.ts';
import { outputsDifference } from '../support/compare.ts';
import { CONFIGURATIONS } from '../support/engines.ts';
import { runOnce } from '../support/outcome.ts';
import { PACKAGES, runPythonWith } from '../support/python.ts';
import { mapValues } from '../support/records.ts';
import { tensor, vector } from '../support/tensors.ts';

const SCIKIT_LEARN = [
  'cloudpickle==3.1.2',
  'joblib==1.6.0',
  'narwhals==2.28.0',
  'onnxruntime==1.32.0',
  'packaging==26.4',
  'scikit-learn==1.9.1',
  'scipy==1.18.1',
  'skl2onnx==1.20.0',
  'threadpoolctl==3.8.0',
];

const script = fileURLToPath(new URL('export.py', import.meta.url));
const recipe = [await readFile(script, 'utf8'), PACKAGES, SCIKIT_LEARN];
const folder = await cachedFolder('expected/scikit-learn', recipe, async (folder) => {
  await runPythonWith(SCIKIT_LEARN, script, folder);
});
const cases = JSON.parse(await readFile(join(folder, 'cases.json'), 'utf8'));

function decode(value) {
  if (Array.isArray(value)) return value.map(decode);
  if (!value.entries) return tensor(value.dtype, value.shape, value.data);
  return new Map(value.entries.map(([key, x]) => [typeof key === 'number' ? BigInt(key) : key, x]));
}

/** Turns each of ZipMap's maps into its keys, as text with their type, and its values. */
const comparable = (value) =>
  Array.isArray(value)
    ? value.flatMap((map) => [
        vector(
          'string',
          Array.from(map.keys(), (key) => `${typeof key} ${key}`),
        ),
        vector('float32', [...map.values()]),
      ])
    : value;

test.each(cases)('$name', async ({ file, X, outputs }) => {
  const expected = mapValues(outputs, (value) => comparable(decode(value)));
  for (const { options } of CONFIGURATIONS) {
    const results = await runOnce(await readFile(join(folder, file)), { X: decode(X) }, options);
    const actual = mapValues(results, comparable);
    expect(outputsDifference(actual, expected, { rtol: 1e-4, atol: 1e-5 })).toBeUndefined();
  }
});
