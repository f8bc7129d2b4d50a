// What the builder's loops cost, on one thread: an LSTM made of loop() against the LSTM operators of
// Siskin and of onnxruntime-web, and a trip that does next to nothing.
import { env, InferenceSession, Tensor as OrtTensor } from 'onnxruntime-web';
import { load } from 'siskin';
import { type Builder, createBuilder, type Operand } from 'siskin/builder';
import { runScript } from '../scripts/command.ts';
import { formatTable } from '../scripts/table.ts';
import { node, writeModel } from '../tests/support/onnx-writer.ts';
import { countingLoop, lstmAsLoop } from './loop-networks.ts';
import { takeTurns } from './turns.ts';

const STEPS = 1000;
const TRIPS = 100_000;
const SIZES = [
  { batch: 1, inputs: 16, units: 32 },
  { batch: 1, inputs: 64, units: 64 },
  { batch: 1, inputs: 128, units: 128 },
  { batch: 1, inputs: 256, units: 256 },
  { batch: 8, inputs: 64, units: 64 },
];
const TURNS = { warmUpRounds: 4, rounds: 11 };

type Run = () => Promise<ArrayLike<number>>;

function wave(shape: number[], amplitude: number) {
  const length = shape.reduce((count, size) => count * size, 1);
  const data = Float32Array.from({ length }, (_, i) => amplitude * Math.sin(i * i));
  return { dtype: 'float32', shape, data } as const;
}

async function built(
  x: ReturnType<typeof wave> | { dtype: 'int32'; shape: number[]; data: Int32Array },
  make: (b: Builder, x: Operand) => Operand,
): Promise<Run> {
  const b = await createBuilder();
  const y = make(b, b.input('x', { dataType: x.dtype, shape: x.shape }));
  const model = await load(b.build({ y }), { worker: false, threads: 1 });
  return async () => model.runSync({ x }).y?.data as Float32Array;
}

async function lstmRow({ batch, inputs, units }: (typeof SIZES)[number]): Promise<string[]> {
  const x = wave([STEPS, batch, inputs], 1);
  const w = wave([1, 4 * units, inputs], inputs ** -0.5);
  const r = wave([1, 4 * units, units], units ** -0.5);
  const bias = wave([1, 4 * units], 0.1);
  const biases = wave([1, 8 * units], 0);
  biases.data.set(bias.data);

  const session = await InferenceSession.create(
    writeModel({
      inputs: { x: ['float32', x.shape] },
      initializers: { w, r, biases },
      nodes: [node('LSTM', ['x', 'w', 'r', 'biases'], 'y', { hidden_size: units })],
      outputs: { y: 'float32' },
    }),
  );
  const feeds = { x: new OrtTensor(x.dtype, x.data, x.shape) };
  const peer: Run = async () => (await session.run(feeds)).y?.data as Float32Array;
  const loop = await built(x, (b, xs) => {
    const flat = (each: typeof w) => b.constant({ ...each, shape: each.shape.slice(1) });
    return lstmAsLoop(b, xs, flat(w), flat(r), flat(bias));
  });
  const layer = await built(x, (b, xs) => {
    const options = { bias: b.constant(bias), returnSequence: true };
    return b.lstm(xs, b.constant(w), b.constant(r), STEPS, units, options)[2] as Operand;
  });

  const expected = Array.from(await peer());
  for (const run of [loop, layer]) {
    const got = await run();
    if (!expected.every((value, i) => Math.abs(value - (got[i] as number)) < 1e-4))
      throw new Error("The result differs from onnxruntime-web's.");
  }
  const times = (await takeTurns([loop, layer, peer], TURNS)) as [number, number, number];
  await session.release();
  const speedUp = `${(times[2] / times[0]).toFixed(2)}×`;
  return [`${batch} × ${inputs} → ${units}`, ...times.map((ms) => ms.toFixed(2)), speedUp];
}

await runScript(async () => {
  env.wasm.numThreads = 1;
  const rows = [];
  for (const size of SIZES) rows.push(await lstmRow(size));
  const header = ['`loop()` ms', '`lstm` ms', 'onnxruntime-web ms', 'speed-up of `loop()`'];
  console.log(formatTable([`${STEPS} steps of batch × inputs → units`, ...header], rows));

  const count = await built(
    { dtype: 'int32', shape: [], data: Int32Array.of(TRIPS) },
    countingLoop,
  );
  if ((await count())[0] !== TRIPS) throw new Error('The loop miscounts.');
  const [ms] = (await takeTurns([count], TURNS)) as [number];
  console.log(`\nA trip of a loop that adds 1: ${((1000 * ms) / TRIPS).toFixed(3)} µs`);
});
