// One model through each interface, against onnxruntime-web's `run`, in Node on one thread.
import { readFile } from 'node:fs/promises';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { convert, load } from 'siskin';
import { createBuilder } from 'siskin/builder';
import { runScript } from '../scripts/command.ts';
import { findModel } from '../scripts/models/catalog.ts';
import { fetchModel } from '../scripts/models/fetch.ts';
import { type SeededTensor, seededInputs } from '../scripts/models/inputs.ts';
import { checkAgreement } from './agreement.ts';
import { mapValues, type Outputs } from './page/engine.ts';
import { formatWays } from './report.ts';
import { takeTurns } from './turns.ts';

export interface WayIn {
  name: string;
  /** Microseconds. */
  ours: number;
  peer: number;
}

type Inputs = Record<string, SeededTensor>;
type Run = (inputs: Inputs) => Record<string, unknown> | Promise<Record<string, unknown>>;

const here = { worker: false, threads: 1 };
const dataOf = (outputs: Record<string, unknown>) =>
  mapValues(outputs, (tensor) => (tensor as { data: unknown }).data) as Outputs;

async function open(name: string) {
  const entry = findModel(name);
  const bytes = await readFile(await fetchModel(entry));
  const session = await InferenceSession.create(bytes, { logSeverityLevel: 3 });
  const peer: Run = (inputs) =>
    session.run(mapValues(inputs, ({ dtype, data, shape }) => new Tensor(dtype, data, shape)));
  return { specs: entry.inputs, bytes, peer };
}

/** Each turn runs all the `batches`. Outputs that our side keeps to itself are not compared. */
async function compare(name: string, ours: Run, peer: Run, batches: Inputs[]): Promise<WayIn> {
  const first = batches[0] as Inputs;
  checkAgreement(name, dataOf(await peer(first)), dataOf(await ours(first)));
  const sides = [ours, peer].map((run) => async () => {
    for (const inputs of batches) await run(inputs);
  });
  const times = await takeTurns(sides, { warmUpRounds: 1, rounds: 5, turnMs: 150 });
  const [mine = 0, theirs = 0] = times.map((ms) => (1000 * ms) / batches.length);
  return { name, ours: mine, peer: theirs };
}

async function inBuilder(bytes: Uint8Array, inputs: Inputs) {
  const builder = await createBuilder();
  const operands = Object.entries(inputs).map(([name, { dtype, shape }]) => [
    name,
    builder.input(name, { dataType: dtype, shape }),
  ]);
  return builder.build(await builder.call(bytes, Object.fromEntries(operands)));
}

async function* interfaces(name: string): AsyncGenerator<WayIn> {
  const { specs, bytes, peer } = await open(name);
  const inputs = seededInputs(specs);
  const ways = {
    '`run`': () => load(bytes, here),
    '`runSync`': () => load(bytes, here),
    'the worker': () => load(bytes, { threads: 1 }),
    '`.siskin`': async () => load(await convert(bytes), here),
    '`builder.call`': async () => load(await inBuilder(bytes, inputs), here),
  };
  for (const [way, start] of Object.entries(ways)) {
    const model = await start();
    const run: Run = (each) => (way === '`runSync`' ? model.runSync(each) : model.run(each));
    yield compare(`${name}, ${way}`, run, peer, [inputs]);
    model.dispose();
  }
}

async function newShapes(): Promise<WayIn> {
  const { specs, bytes, peer } = await open('minilm-16');
  const model = await load(bytes, here);
  // More shapes than a model keeps plans for.
  const batches = Array.from({ length: 54 }, (_, i) =>
    seededInputs(specs.map((spec) => ({ ...spec, shape: [1 + (i % 2), 1 + (i >> 1)] }))),
  );
  return compare('MiniLM, a new shape on each run', (each) => model.run(each), peer, batches);
}

async function onStream(): Promise<WayIn> {
  const { specs, bytes, peer } = await open('silero-vad-v5');
  const inputs = seededInputs(specs);
  const { state, ...fresh } = inputs;
  const model = await load(bytes, here);
  const stream = model.stream({
    carry: { state: 'stateN' },
    initial: { state: state as SeededTensor },
  });
  return compare('silero-vad-v5, `stream`', () => stream.runSync(fresh), peer, [inputs]);
}

await runScript(async () => {
  env.wasm.numThreads = 1;
  const results = [];
  for (const name of ['silero-vad-v5', 'minilm-16'])
    for await (const result of interfaces(name)) results.push(result);
  results.push(await onStream(), await newShapes());
  console.log(process.argv.includes('--json') ? JSON.stringify(results) : formatWays(results));
});
