import { readFileSync } from 'node:fs';
import { afterEach, expect } from '@jest/globals';
import { load, SiskinError } from 'siskin';
import { ENGINES } from '../support/engines.ts';

/** Each engine that this Node can run, in a worker and on the calling thread. */
export const SETUPS = ENGINES.filter(({ wasm }) =>
  WebAssembly.validate(readFileSync(wasm)),
).flatMap(({ name, wasm }) => [
  { name: `${name}, in a worker`, options: { wasm, worker: true } },
  { name: `${name}, on this thread`, options: { wasm, worker: false } },
]);

const opened = [];

afterEach(() => {
  for (const model of opened.splice(0)) model.dispose();
});

/** Loads a model that lasts until the end of the test. */
export async function open(source, options?) {
  const model = await load(source, options);
  opened.push(model);
  return model;
}

/** Expects a promise to reject, or a function to throw, with this code and these words. */
export async function expectFailure(work, code, ...words) {
  const settled = typeof work === 'function' ? (async () => work())() : work;
  const error = await settled.then(
    () => 'no error',
    (reason) => reason,
  );
  expect(error).toBeInstanceOf(SiskinError);
  expect({ code: error.code, message: error.message }).toMatchObject({ code });
  for (const each of words) expect(error.message).toMatch(each);
  return error;
}

/** Expects `addModel` to work. */
export async function expectAdds(model) {
  const { sum } = await model.run({ a: [1, 2], b: [10, 20] });
  expect([...sum.data]).toEqual([11, 22]);
}
