import { readdirSync, readFileSync } from 'node:fs';
import { convert, load } from 'siskin';
import { CONFIGURATIONS } from '../support/engines.ts';
import { CASES } from './cases/all.ts';
import { fixed, given, one } from './cases/case.ts';
import { quantizedDifference } from './compare.ts';
import { askLiteRt, runLiteRt } from './litert.ts';
import { writeTflite } from './writer.ts';

const HERE = { worker: false, threads: 1 };

let builtins: string[] = [];
// The first call may install LiteRT.
beforeAll(async () => {
  builtins = await askLiteRt('builtins');
}, 600_000);

test.each(CASES.map((each) => [each.name, each]))('%s', async (_, each) => {
  const { inputs, runs = 1, kernels, steps, atol = 1e-5, rtol = 1e-5, equivalent } = each;
  const file = await writeTflite(each.model);
  const expected = each.expected
    ? [each.expected]
    : await runLiteRt(
        equivalent ? await writeTflite(equivalent) : file,
        Array(runs).fill(inputs),
        kernels,
      );
  const converted = await convert(file, { worker: false });
  for (const [source, options] of [
    ...CONFIGURATIONS.map(({ options }) => [file, options]),
    [converted, {}],
  ]) {
    const model = await load(source, { ...options, ...HERE });
    const runner = runs > 1 ? model.stream() : model;
    const differences = expected.map((outputs) =>
      quantizedDifference(runner.runSync(inputs), outputs, { steps, atol, rtol }),
    );
    model.dispose();
    expect(differences).toEqual(expected.map(() => undefined));
  }
});

const COUNT = 20_000;
const SEEDS = { Random: { seed: 3, seed2: 4 } };
const logits = given([[0, Math.log(3), -Infinity]], 'float32');

/** No two engines draw the same numbers, so they are held to LiteRT's shape and moments. */
const DRAWS = {
  RANDOM_UNIFORM: one('RANDOM_UNIFORM', [fixed([2, COUNT])], 'float32', SEEDS),
  RANDOM_STANDARD_NORMAL: one('RANDOM_STANDARD_NORMAL', [given([COUNT])], 'float32', SEEDS),
  MULTINOMIAL: one('MULTINOMIAL', [logits, fixed(COUNT)], 'int32', SEEDS),
};

test.each(Object.entries(DRAWS))('%s draws as LiteRT does, anew in each run', async (_, each) => {
  const file = await writeTflite(each.model);
  const [{ y0: expected }] = await runLiteRt(file, [each.inputs], 'builtin');
  const model = await load(file, HERE);
  const [first, second] = [0, 1].map(() => model.runSync(each.inputs).y0);
  model.dispose();
  expect([first.dtype, first.shape]).toEqual([expected.dtype, expected.shape]);
  expect(first.data).not.toEqual(second.data);
  const moment = ({ data }, power) => data.reduce((sum, x) => sum + x ** power, 0) / data.length;
  for (const power of [1, 2]) expect(moment(first, power)).toBeCloseTo(moment(expected, power), 1);
});

describe('the table of operators', () => {
  const folder = new URL('../../src/operators/tflite/', import.meta.url);
  const rows = readdirSync(folder).flatMap((file) =>
    [...readFileSync(new URL(file, folder), 'utf8').matchAll(/\{"(\w+)", [a-z]\w+[,}]/g)].map(
      ([, name]) => name,
    ),
  );

  test('has each builtin that LiteRT runs', () => {
    const leftOut =
      /^(STABLEHLO_(?!COMPOSITE)|PLACEHOLDER|(CALL|CONCAT_EMBEDDINGS|CUSTOM|DELEGATE)$)/;
    expect(builtins.length).toBeGreaterThan(200);
    expect(builtins.filter((name) => !leftOut.test(name) && !rows.includes(name))).toEqual([]);
  });

  test('has no row without a case', () => {
    const graphs = [...CASES, ...Object.values(DRAWS)].flatMap(({ model }) => [
      model,
      ...(model.subgraphs ?? []),
    ]);
    const tested = graphs.flatMap(({ operators }) => operators.map(({ op }) => op));
    // The reader adds that one itself, where a value has two names.
    expect(rows.filter((name) => !tested.includes(name))).toEqual(['IDENTITY']);
  });
});
