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
import { type Turns, takeTurns } from '../turns.ts';
import { type Case, cases, type Operand } from './cases.ts';

export interface SweepResult {
  name: string;
  /** Microseconds. */
  ours: number;
  peer: number;
  ratio: number;
}

const WARM_UP: Turns = { warmUpRounds: 0, rounds: 4, turnMs: 5 };
// Allocating a large output takes 40 to 1,000 µs, as the collector and the system please. In turns
// this short, both sides meet the same spells.
const TURN_MS = 0.1;
const CASE_MS = 80;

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

async function measure(each: Case): Promise<SweepResult> {
  const { bytes, inputs } = modelOf(each);
  const model = await load(bytes, { worker: false, threads: 1 });
  const session = await InferenceSession.create(bytes, { logSeverityLevel: 3 });
  const feeds = mapValues(inputs, ({ dtype, data, shape }) => new Tensor(dtype, data, shape));
  const sides = [() => model.run(inputs), () => session.run(feeds)];
  const outputs: Outputs[] = [];
  for (const side of sides) {
    const tensors: Record<string, { data: unknown }> = await side();
    outputs.push(mapValues(tensors, ({ data }) => data) as Outputs);
  }
  checkAgreement(each.name, outputs[0] as Outputs, outputs[1] as Outputs);
  const roundMs = (await takeTurns(sides, WARM_UP)).reduce((sum, ms) => sum + ms, TURN_MS);
  const turns = { warmUpRounds: 0, rounds: 9 + Math.round(CASE_MS / roundMs), turnMs: TURN_MS };
  const [ours = 0, peer = 0] = (await takeTurns(sides, turns)).map((ms) => 1000 * ms);
  model.dispose();
  await session.release();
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
