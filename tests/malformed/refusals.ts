import { load } from 'siskin';
import { failure } from '../support/outcome.ts';

type Refusal = [
  what: string,
  cause: string | RegExp,
  write: () => Uint8Array | Promise<Uint8Array>,
];

/** One test for each file, which `load` must refuse with this code and a message with the cause. */
export function testRefusals(code: string, refusals: Refusal[]) {
  test.each(refusals)(`%s is ${code}`, async (_, cause, write) => {
    const loading = load(await write(), { worker: false, threads: 1 });
    await expect(loading).rejects.toMatchObject(failure(code, cause));
  });
}

export const repeat = <T>(count: number, make: (i: number) => T) =>
  Array.from({ length: count }, (_, i) => make(i));
