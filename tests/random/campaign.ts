// Holds Siskin to the oracle on a range of seeds. RANDOM_SEED and RANDOM_COUNT choose the range:
//
//   RANDOM_SEED=1234 RANDOM_COUNT=1 npm run test:js -- tests/random/graphs
import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { load } from 'siskin';
import { CONFIGURATIONS } from '../support/engines.ts';
import { generate } from './generate.ts';
import { findFault, show, shrink, toModel } from './trial.ts';

const SEEDS_PER_TEST = 50;
const FAULTS_PER_TEST = 3;
const HANG_MS = 30_000;
const FAILED_MODELS = new URL('../../build/random-failures/', import.meta.url);

const loader = (options) => async (bytes) => {
  const signal = AbortSignal.timeout(HANG_MS);
  const model = await load(bytes, { ...options, signal });
  return { run: (inputs) => model.run(inputs, { signal }), dispose: () => model.dispose() };
};

async function checkSeed(seed: number) {
  const { trial, isLarge } = await generate(seed).catch((cause) => {
    throw new Error(`The generator made an invalid node with RANDOM_SEED=${seed}`, { cause });
  });
  const failing = [];
  for (const threads of isLarge ? [1, 2] : [1 + (seed % 2)]) {
    for (const { name, options } of CONFIGURATIONS) {
      const loadModel = loader({ ...options, threads });
      const fault = await findFault(trial, loadModel);
      if (fault) failing.push({ label: `${name}, threads: ${threads}`, loadModel, fault });
    }
  }
  if (failing.length === 0) return undefined;

  const small = await shrink(trial, failing[0].loadModel);
  const file = fileURLToPath(new URL(`${seed}.onnx`, FAILED_MODELS));
  mkdirSync(FAILED_MODELS, { recursive: true });
  writeFileSync(file, toModel(small));
  return [
    `RANDOM_SEED=${seed} fails on ${failing.map(({ label }) => label).join('; ')}`,
    (await findFault(small, failing[0].loadModel)) ?? `Only once: ${failing[0].fault}`,
    `${show(small)}\nSaved as ${file}`,
  ].join('\n');
}

export function testRandomGraphs(defaults: { first: number; count: number }) {
  const first = Number(process.env.RANDOM_SEED ?? defaults.first);
  const end = first + Number(process.env.RANDOM_COUNT ?? defaults.count);
  for (let from = first; from < end; from += SEEDS_PER_TEST) {
    const to = Math.min(from + SEEDS_PER_TEST, end);
    test(`random graphs ${from} to ${to - 1} give ONNX Runtime's results`, async () => {
      const faults = [];
      for (let seed = from; seed < to && faults.length < FAULTS_PER_TEST; seed++) {
        const fault = await checkSeed(seed);
        if (fault) faults.push(fault);
      }
      if (faults.length > 0) throw new Error(faults.join('\n\n'));
    });
  }
}
