// Never rewrite a file in version-1/: users hold files like it. `npm run freeze` adds new ones.
import { readFileSync } from 'node:fs';
import { ENGINES } from '../support/engines.ts';
import { differenceFrom, featuresOf, readFrozen } from './frozen.ts';

const FROZEN = readFrozen();

describe.each(ENGINES)('on the $name engine', ({ wasm }) => {
  test.each(FROZEN)("$name gives its reference's outputs", async ({ file, runs }) => {
    expect(await differenceFrom(runs, file, { wasm })).toBeUndefined();
  });
});

test('every primitive is in a frozen file, and so is each way to store a weight', async () => {
  const frozen = [];
  for (const { file } of FROZEN) frozen.push(...(await featuresOf(file)));
  const table = readFileSync(new URL('../../src/graph/ops.h', import.meta.url), 'utf8');
  const wanted = [
    ...[...table.matchAll(/^ {2}X\((\w+),/gm)].map(([, name]) => name),
    ...['variables', 'sparse_weights', 'readiness=1', 'readiness=2'].map((name) => `Model.${name}`),
  ];
  // `inspect` shows the first two as values, and no file holds the third.
  expect(wanted.filter((name) => !frozen.includes(name))).toEqual([
    'Yield',
    'Constant',
    'Unsupported',
  ]);
});
