// What a call costs besides the work: the time of a 4-element Add, in Chromium.
import protobuf from 'protobufjs';
import { runScript } from '../scripts/command.ts';
import { buildPackage } from '../scripts/package.ts';
import { launchChromium } from '../scripts/toolchain/chromium.ts';
import { startServer } from './server.ts';
import { median } from './statistics.ts';

const CALLS = [
  { label: '`runSync`', worker: false, method: 'runSync', count: 100_000 },
  { label: '`run` on the calling thread', worker: false, method: 'run', count: 50_000 },
  { label: '`run` through the worker', worker: true, method: 'run', count: 3000 },
] as const;
const WARM_UP_BATCHES = 3;
const BATCHES = 9;

/** A protobuf message from its fields' numbers and values. */
function message(...fields: [number, number | string | Uint8Array][]): Uint8Array {
  const writer = protobuf.Writer.create();
  for (const [field, value] of fields) {
    if (typeof value === 'number') writer.uint32(8 * field).uint32(value);
    else writer.uint32(8 * field + 2).bytes(Buffer.from(value));
  }
  return writer.finish();
}

/** In ONNX: sum = a + b, each a float32[4]. */
function addModel(): Uint8Array {
  const type = message([1, message([1, 1], [2, message([1, message([1, 4])])])]);
  const port = (name: string) => message([1, name], [2, type]);
  const node = message([1, 'a'], [1, 'b'], [2, 'sum'], [4, 'Add']);
  const graph = message([1, node], [11, port('a')], [11, port('b')], [12, port('sum')]);
  return message([1, 8], [7, graph], [8, message([2, 17])]);
}

/** Runs in the page, and gives the microseconds per call of each batch. */
async function timeCalls(task: (typeof CALLS)[number] & { bytes: number[]; batches: number }) {
  const { worker, method, count } = task;
  const entry = '/siskin/index.js';
  const { load }: typeof import('siskin') = await import(entry);
  const model = await load(Uint8Array.from(task.bytes), { worker });
  const a = { dtype: 'float32', shape: [4], data: Float32Array.of(1, 2, 3, 4) } as const;
  const inputs = { a, b: a };
  const sum = (await model[method](inputs)).sum?.data.join();
  if (sum !== '2,4,6,8') throw new Error(`The sum is ${sum}.`);
  const times: number[] = [];
  while (times.length < task.batches) {
    const start = performance.now();
    if (method === 'run') for (let call = 0; call < count; call++) await model.run(inputs);
    else for (let call = 0; call < count; call++) model.runSync(inputs);
    times.push((1000 * (performance.now() - start)) / count);
  }
  model.dispose();
  return times;
}

await runScript(async () => {
  if (!process.argv.includes('--no-build')) await buildPackage();
  const server = await startServer({});
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(server.pageUrl);
    const task = { bytes: [...addModel()], batches: WARM_UP_BATCHES + BATCHES };
    console.log('| call | µs |\n| --- | ---: |');
    for (const call of CALLS) {
      const times = await page.evaluate(timeCalls, { ...call, ...task });
      console.log(`| ${call.label} | ${median(times.slice(WARM_UP_BATCHES)).toFixed(1)} |`);
    }
  } finally {
    await browser.close();
    server.close();
  }
});
