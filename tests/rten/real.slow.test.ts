import { readdirSync, readFileSync } from 'node:fs';
import { findModel } from '../../scripts/models/catalog.ts';
import { fetchModel } from '../../scripts/models/fetch.ts';
import { seededInputs } from '../../scripts/models/inputs.ts';
import { outputsDifference } from '../support/compare.ts';
import { CONFIGURATIONS } from '../support/engines.ts';
import { runOracle } from '../support/oracle.ts';
import { runOnce } from '../support/outcome.ts';
import { tensor } from '../support/tensors.ts';
import { inRtenTypes, toRten } from './converter.ts';

const SUITE = new URL('../../../shared/suites/rten/', import.meta.url);

const toTensors = (listed) =>
  Object.fromEntries(
    Object.entries(listed).map(([name, t]) => [name, tensor(t.dtype, t.shape, t.data)]),
  );

test.each(readdirSync(SUITE))('%s gives its expected outputs', async (name) => {
  const { runs, rtol, atol } = JSON.parse(readFileSync(new URL(`${name}/case.json`, SUITE)));
  for (const { options } of CONFIGURATIONS) {
    for (const { inputs, outputs } of runs) {
      const actual = await runOnce(
        new URL(`${name}/model.rten`, SUITE),
        toTensors(inputs),
        options,
      );
      expect(outputsDifference(actual, toTensors(outputs), { rtol, atol })).toBeUndefined();
    }
  }
});

// The catalog's other ONNX models have opsets that are too old for the converter.
test.each(['silero-vad-v5', 'wakeword-embedding', 'ppocr-v4-det', 'mlsd-tiny', 'minilm-16'])(
  "%s, through rten-convert, gives ONNX Runtime's outputs for the original",
  async (name) => {
    const entry = findModel(name);
    const original = new Uint8Array(readFileSync(await fetchModel(entry)));
    const inputs = seededInputs(entry.inputs);
    const [expected] = await runOracle(original, [inputs]);
    const [files] = await toRten([original]);
    expect(files).toHaveLength(2);
    for (const file of files) {
      const actual = await runOnce(file, inRtenTypes(inputs));
      expect(outputsDifference(actual, inRtenTypes(expected), { rms: 1e-4 })).toBeUndefined();
    }
  },
  600_000,
);
