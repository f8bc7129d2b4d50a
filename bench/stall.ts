// The longest time for which a page's main thread is held while a large model is loaded and run.
import { parseArgs } from 'node:util';
import { runScript, ScriptError } from '../scripts/command.ts';
import { findModel } from '../scripts/models/catalog.ts';
import { fetchModel } from '../scripts/models/fetch.ts';
import { seededInputs } from '../scripts/models/inputs.ts';
import { buildPackage } from '../scripts/package.ts';
import { formatTable } from '../scripts/table.ts';
import { withChromium } from '../scripts/toolchain/chromium.ts';
import { parseCount } from './options.ts';
import { startServer } from './server.ts';

const SOURCES = ['a URL', 'bytes'] as const;
const ENGINES = ['onnxruntime-web', 'siskin'] as const;
const MOST_MS = 50;

interface Trial {
  engine: (typeof ENGINES)[number];
  source: (typeof SOURCES)[number];
  inputs: ReturnType<typeof seededInputs>;
}

/** Runs in the page, with each engine's default settings: the longest gap between timer ticks. */
async function longestStall({ engine, source, inputs }: Trial): Promise<number> {
  const url = '/model.onnx';
  const model = source === 'bytes' ? new Uint8Array(await (await fetch(url)).arrayBuffer()) : url;
  // The browser's own start would compete for the cores.
  await new Promise((wake) => setTimeout(wake, 500));
  const ticks = [performance.now()];
  setInterval(() => ticks.push(performance.now()), 1);

  const entry = engine === 'siskin' ? '/siskin/index.js' : '/onnxruntime/ort.wasm.min.mjs';
  if (engine === 'siskin') {
    const { load }: typeof import('siskin') = await import(entry);
    const loaded = await load(model);
    for (let run = 0; run < 3; run++) await loaded.run(inputs);
  } else {
    const { InferenceSession, Tensor }: typeof import('onnxruntime-web') = await import(entry);
    const session = await InferenceSession.create(model as string);
    const feeds = Object.entries(inputs).map(([name, { dtype, data, shape }]) => [
      name,
      new Tensor(dtype, data, shape),
    ]);
    for (let run = 0; run < 3; run++) await session.run(Object.fromEntries(feeds));
  }
  ticks.push(performance.now());
  return Math.max(...ticks.slice(1).map((tick, i) => tick - (ticks[i] as number)));
}

async function inFreshBrowser(pageUrl: string, trial: Trial): Promise<number> {
  return withChromium(async (browser) => {
    const page = await browser.newPage();
    await page.goto(pageUrl);
    return await page.evaluate(longestStall, trial);
  });
}

await runScript(async () => {
  const { values } = parseArgs({
    options: {
      model: { type: 'string', default: 'minilm-128' },
      rounds: { type: 'string', default: '3' },
      'no-build': { type: 'boolean' },
    },
  });
  const model = findModel(values.model);
  const rounds = parseCount('--rounds', values.rounds);
  if (!values['no-build']) await buildPackage();
  const server = await startServer({ '/model.onnx': await fetchModel(model) });
  const inputs = seededInputs(model.inputs);
  const rows = [];
  let ours = 0;
  for (const source of SOURCES) {
    const worst = { 'onnxruntime-web': 0, siskin: 0 };
    for (let round = 0; round < rounds; round++) {
      for (const engine of ENGINES) {
        const ms = await inFreshBrowser(server.pageUrl, { engine, source, inputs });
        worst[engine] = Math.max(worst[engine], ms);
      }
    }
    ours = Math.max(ours, worst.siskin);
    rows.push([source, ...ENGINES.map((engine) => worst[engine].toFixed(0))]);
  }
  server.close();
  console.log(formatTable([`${model.name} from`, ...ENGINES.map((name) => `${name} ms`)], rows));
  if (ours > MOST_MS) throw new ScriptError(`siskin held the page for over ${MOST_MS} ms.`);
});
