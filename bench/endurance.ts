// How soon an abort takes effect in Chromium, and whether memory stays flat in Node.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { projectRoot, runScript, ScriptError } from '../scripts/command.ts';
import { formatTable } from '../scripts/table.ts';
import { withChromium } from '../scripts/toolchain/chromium.ts';
import { powerModel } from '../tests/api/models.ts';
import {
  deepModel,
  filled,
  headModel,
  LIVES,
  live,
  loopModel,
} from '../tests/endurance/workloads.ts';
import { node, writeModel } from '../tests/support/onnx-writer.ts';
import { watchedEngine } from '../tests/support/watched-engine.ts';
import type { Latency } from './page/aborts.ts';
import { startServer } from './server.ts';

const MOST_MS = 100;
const MOST_GROWTH_KB = 1024;

const PLACES = {
  shared: { isolated: true, worker: true },
  unshared: { isolated: false, worker: true },
  'page-thread': { isolated: false, worker: false },
};

function heavyModel(): Uint8Array {
  const layers = Array.from({ length: 25 }, (_, i) => i);
  return writeModel({
    inputs: { x0: ['float32', [1, 1024]] },
    initializers: Object.fromEntries(layers.map((i) => [`w${i}`, filled(1024, 1024)])),
    nodes: layers.map((i) => node('MatMul', [`x${i}`, `w${i}`], `x${i + 1}`)),
    outputs: { x25: 'float32' },
  });
}

async function abortLatencies({ isolated, worker }: (typeof PLACES)['shared']) {
  const entryPoints = [join(projectRoot, 'bench/page/aborts.ts')];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', write: false });
  const files = {
    '/aborts.js': Buffer.concat(outputFiles.map(({ contents }) => contents)),
    '/loop': loopModel,
    '/power': powerModel,
    '/head': headModel(false),
    '/half-head': headModel(true),
    '/deep': deepModel(20_000),
    '/heavy': heavyModel(),
  };
  const server = await startServer(files, { isolated });
  return withChromium(async (browser) => {
    const page = await browser.newPage();
    await page.goto(server.pageUrl);
    return page.evaluate<Latency[]>(
      `import('/aborts.js').then(({ measureAborts }) => measureAborts({ worker: ${worker} }))`,
    );
  }).finally(server.close);
}

async function reportAborts(name: keyof typeof PLACES): Promise<boolean> {
  const latencies = await abortLatencies(PLACES[name]);
  const rows = latencies.map(({ work, rejectedMs, readyMs }) => [
    work,
    rejectedMs.toFixed(0),
    readyMs.toFixed(0),
  ]);
  console.log(formatTable([`abort, ${name}`, 'rejected ms', 'next result ms'], rows));
  return latencies.every(({ readyMs }) => readyMs <= MOST_MS);
}

async function reportMemory(): Promise<boolean> {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const rows = [];
  let isFlat = true;
  for (const life of LIVES) {
    const { options, heap, memory, resident } = await watchedEngine();
    const readings = await live(life, options, () => {
      collectGarbage();
      const { heapUsed } = process.memoryUsage();
      return [heap.allocatedBytes(), memory.buffer.byteLength, heapUsed];
    });
    resident.dispose();
    const cells = (readings[0] as number[]).flatMap((first, i) => {
      const growth = ((readings.at(-1)?.[i] as number) - first) / 1024;
      isFlat &&= growth <= MOST_GROWTH_KB;
      return [(first / 1024).toFixed(0), growth.toFixed(1)];
    });
    rows.push([`${life.count} ${life.name}`, ...cells]);
  }
  const kinds = ['allocated', 'WebAssembly', 'JavaScript'];
  console.log(formatTable(['kB', ...kinds.flatMap((kind) => [kind, 'growth'])], rows));
  return isFlat;
}

await runScript(async () => {
  const { positionals } = parseArgs({
    options: { 'no-build': { type: 'boolean' } },
    allowPositionals: true,
  });
  const parts = ['memory', ...Object.keys(PLACES)];
  const missed = [];
  for (const part of positionals.length > 0 ? positionals : parts) {
    if (!parts.includes(part)) throw new ScriptError(`The parts are ${parts.join(', ')}.`);
    const holds = part === 'memory' ? reportMemory() : reportAborts(part as keyof typeof PLACES);
    if (!(await holds)) missed.push(part);
    console.log();
  }
  if (missed.length > 0) throw new ScriptError(`Over the target: ${missed.join(', ')}.`);
});
