// Holds a real model to the oracle, on both engines, on one and two threads, at changing sizes.
import { readFile } from 'node:fs/promises';
import { load } from 'siskin';
import { findModel } from '../../scripts/models/catalog.ts';
import { fetchModel } from '../../scripts/models/fetch.ts';
import { seededInputs } from '../../scripts/models/inputs.ts';
import { outputsDifference } from '../support/compare.ts';
import { ENGINES } from '../support/engines.ts';
import { runOracle } from '../support/oracle.ts';
import { printedPage } from './printed-page.ts';

const SETTINGS = ENGINES.flatMap(({ name, wasm }) => [
  { name: `${name}, 1 thread`, options: { wasm, threads: 1 } },
  { name: `${name}, 2 threads`, options: { wasm, threads: 2 } },
  { name: `${name}, unoptimized`, options: { wasm, threads: 2, optimize: false } },
]);

function makeInputs(specs, seed: number) {
  const inputs = seededInputs(specs, seed);
  for (const spec of specs) if (spec.picture) inputs[spec.name] = printedPage(spec, seed);
  return inputs;
}

/**
 * Each run is the catalog's inputs, with changes by input name: another `shape` or `range`, or a
 * `picture` layout for a printed page in place of noise.
 */
export function testAgreement(name: string, runs: object[]) {
  describe(`${name} gives ONNX Runtime's outputs`, () => {
    const entry = findModel(name);
    const inputs = runs.map((changes, i) =>
      makeInputs(
        entry.inputs.map((input) => ({ ...input, ...changes[input.name] })),
        i + 1,
      ),
    );
    let path = '';
    let expected = [];

    beforeAll(async () => {
      path = await fetchModel(entry);
      expected = await runOracle(new Uint8Array(await readFile(path)), inputs);
    }, 600_000);

    test.each(SETTINGS)('$name', async ({ options }) => {
      const model = await load(path, options);
      const differences = [];
      for (const [i, each] of inputs.entries()) {
        differences.push(outputsDifference(await model.run(each), expected[i], { rms: 1e-4 }));
      }
      expect(model.threads).toBe(options.threads);
      model.dispose();
      expect(differences).toEqual(runs.map(() => undefined));
    });
  });
}
