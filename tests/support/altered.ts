// A file with a few bytes changed loads and runs, or gets a coded error. It never traps.
import { load } from 'siskin';
import { codeOf } from './outcome.ts';
import { Random } from './random.ts';

const SEED = Number(process.env.ALTERED_SEED ?? 1);
const REFUSALS = [
  'INVALID_MODEL',
  'UNSUPPORTED',
  'INVALID_INPUT',
  'RUN_FAILED',
  'LIMIT_EXCEEDED',
  'OUT_OF_MEMORY',
  'ABORTED',
];

function altered(file: Uint8Array, random: Random) {
  const copy = file.slice();
  for (let count = random.int(1, 2); count > 0; count--) {
    // Most fields start at a multiple of four, and small numbers get past the verifier.
    const place =
      random.int(2, copy.length / 4 - 1) * 4 + (random.chance(0.7) ? 0 : random.int(1, 3));
    if (place % 4 === 0 && random.chance(0.1)) copy.fill(255, place, place + 4);
    else
      copy[place] = random.pick([0, 1, 2, 3, copy[place] + 1, copy[place] - 1, random.int(0, 255)]);
  }
  return copy;
}

async function attempt(file: Uint8Array, inputs: object) {
  // A changed loop may never end.
  const signal = AbortSignal.timeout(300);
  const model = await load(file, { worker: false, threads: 1, signal });
  await model.run(inputs, { signal }).finally(() => model.dispose());
}

/** `mend` makes a changed file pass its checksum. ALTERED_TRIES and ALTERED_SEED search further. */
export async function expectNoTraps(samples, tries: number, mend = (file: Uint8Array) => file) {
  const random = new Random(SEED);
  const codes = new Set();
  const traps = [];
  for (const { name, file, inputs } of samples) {
    for (let i = 0; i < Number(process.env.ALTERED_TRIES ?? tries); i++) {
      const error = await attempt(mend(altered(file, random)), inputs).catch((thrown) => thrown);
      if (error && !REFUSALS.includes(error.code))
        traps.push(`${name}: ${error.cause?.stack ?? error.stack}`);
      codes.add(error?.code);
    }
  }
  expect(traps).toEqual([]);
  expect([...codes]).toEqual(expect.arrayContaining([undefined, 'INVALID_MODEL', 'UNSUPPORTED']));
}

/** Flips one bit of each byte in turn, from `first` on, and gives the file to `run`. */
export async function expectEachFlipCoded(file: Uint8Array, run, first = 0) {
  const random = new Random(SEED);
  const codes = new Set();
  for (let at = first; at < file.length; at++) {
    const changed = Uint8Array.from(file).fill(file[at] ^ (1 << random.int(0, 7)), at, at + 1);
    codes.add(await codeOf(run(changed)));
  }
  expect(codes).toContain('INVALID_MODEL');
  const coded = ['OK', ...REFUSALS.filter((code) => !['OUT_OF_MEMORY', 'ABORTED'].includes(code))];
  expect([...codes].filter((code) => !coded.includes(code))).toEqual([]);
}
