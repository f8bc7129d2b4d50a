// Times each case through `run`, siskin and onnxruntime-web taking turns on one thread.
import { parseArgs } from 'node:util';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { load } from 'siskin';
import { runScript } from '../../scripts/command.ts';
import { type SeededTensor, seededInputs } from '../../scripts/models/inputs.ts';
import { node, writeModel } from '../../tests/support/onnx-writer.ts';
import { checkAgreement } from '../agreement.ts';
import { mapValues, type Outputs } from '../page/engine.ts';
import { formatSweep } from '../report.ts';
import { type Case, cases, type Operand } from './cases.ts';

export interface SweepResult {
  name: string;
  /** Microseconds. */
  ours: number;
  peer: number;
  ratio: number;
}

const WARM_UP_MS = 25;
const TURN_MS = 4;
const ROUNDS = 5;

function tensorOf({ shape, dtype = 'float32', range = [-1, 1], values }: Operand, seed: number) {
  const tensor = seededInputs([{ name: 'x', dtype, shape, range }], seed).x as SeededTensor;
  values?.forEach((value, i) => {
    tensor.data[i] = dtype === 'int64' ? BigInt(value) : value;
  });
  return tensor;
}

function modelOf({ op, operands, attributes, outputs = 1 }: Case) {
  const inputs: Record<string, SeededTensor> = {};
  const initializers: Record<string, SeededTensor> = {};
  const names = operands.map((operand, i) => {
    if (!operand) return '';
    (operand.constant ? initializers : inputs)[`x${i}`] = tensorOf(operand, i + 1);
    return `x${i}`;
  });
  const results = Array.from({ length: outputs }, (_, i) => `y${i}`);
  const bytes = writeModel({
    opset: 18,
    inputs: mapValues(inputs, ({ dtype, shape }) => [dtype, shape]),
    initializers,
    nodes: [node(op, names, results, attributes)],
    outputs: Object.fromEntries(results.map((name) => [name, null])),
  });
  return { bytes, inputs };
}

async function microseconds(run: () => Promise<unknown>, turnMs: number) {
  const start = performance.now();
  let runs = 0;
  for (; runs === 0 || performance.now() - start < turnMs; runs++) await run();
  return (1000 * (performance.now() - start)) / runs;
}

async function measure(each: Case): Promise<SweepResult> {
  const { bytes, inputs } = modelOf(each);
  const model = await load(bytes, { worker: false, threads: 1 });
  const session = await InferenceSession.create(bytes, { logSeverityLevel: 3 });
  const feeds = mapValues(inputs, ({ dtype, data, shape }) => new Tensor(dtype, data, shape));
  const sides = [() => model.run(inputs), () => session.run(feeds)].map((run) => ({
    run: run as () => Promise<Record<string, { data: unknown }>>,
    times: [] as number[],
  }));
  const outputs: Outputs[] = [];
  for (const { run } of sides) {
    outputs.push(mapValues(await run(), ({ data }) => data) as Outputs);
    await microseconds(run, WARM_UP_MS);
  }
  checkAgreement(each.name, outputs[0] as Outputs, outputs[1] as Outputs);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { run, times } of sides) times.push(await microseconds(run, TURN_MS));
  }
  model.dispose();
  await session.release();
  const [ours = 0, peer = 0] = sides.map(({ times }) => Math.min(...times));
  return { name: each.name, ours, peer, ratio: peer / ours };
}

await runScript(async () => {
  const { values, positionals } = parseArgs({
    options: {
      top: { type: 'string', default: '25' },
      json: { type: 'boolean' },
      'no-build': { type: 'boolean' },
    },
    allowPositionals: true,
  });
  env.wasm.numThreads = 1;
  const results = [];
  for (const each of cases.filter(({ name }) => new RegExp(positionals[0] ?? '', 'i').test(name))) {
    try {
      results.push(await measure(each));
    } catch (error) {
      console.error(`${each.name}: ${(error as Error).message}`);
      process.exitCode = 1;
    }
  }
  results.sort((a, b) => a.ratio - b.ratio);
  console.log(values.json ? JSON.stringify(results) : formatSweep(results, Number(values.top)));
});
