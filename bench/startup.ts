// From navigation to the first result in a fresh browser, and the renderer's peak memory.
import { readFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { runScript } from '../scripts/command.ts';
import { findModel } from '../scripts/models/catalog.ts';
import { fetchModel } from '../scripts/models/fetch.ts';
import { buildPackage } from '../scripts/package.ts';
import { formatTable } from '../scripts/table.ts';
import { launchChromium } from '../scripts/toolchain/chromium.ts';
import { type Contender, peerContenders, siskinContenders } from './contenders.ts';
import { modelUrl } from './measure.ts';
import type { Task } from './page/runner.ts';
import { startServer } from './server.ts';
import { Entrant } from './stage.ts';
import { median } from './statistics.ts';

const MODELS =
  'silero-vad-v5,blazeface-front,selfie-segmentation,hand-landmark-full,ppocr-v4-det,minilm-128';
const ROUNDS = 3;
const SETTLE_MS = 300;

async function peakMegabytes(pid: number): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  return Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1024;
}

/** Each engine is called from the page's main thread, as its documentation shows it. */
async function visit(pageUrl: string, contender: Contender, task: Task) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(pageUrl);
    // The browser's own start would compete for the cores.
    await page.waitForTimeout(SETTLE_MS);
    const devtools = await browser.newBrowserCDPSession();
    const { processInfo } = await devtools.send('SystemInfo.getProcessInfo');
    const renderers = processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => id);
    const before = await Promise.all(renderers.map(peakMegabytes));
    const entrant = new Entrant({ ...contender, inWorker: false }, page);
    const ms = await entrant.call('firstResult', task, contender.settings);
    await entrant.call('time', SETTLE_MS);
    const after = await Promise.all(renderers.map(peakMegabytes));
    return { ms, megabytes: Math.max(...after.map((peak, i) => peak - (before[i] as number))) };
  } finally {
    await browser.close();
  }
}

await runScript(async () => {
  const { values } = parseArgs({
    options: { models: { type: 'string', default: MODELS }, 'no-build': { type: 'boolean' } },
  });
  if (!values['no-build']) await buildPackage();
  const rows = [];
  for (const model of values.models.split(',').map(findModel)) {
    const server = await startServer({ [modelUrl(model)]: await fetchModel(model) });
    const task = { modelUrl: modelUrl(model), inputs: model.inputs, threads: 1 };
    const sides = [peerContenders(model, 1)[0] as Contender, siskinContenders.worker].map(
      (contender) => ({
        contender,
        visits: [] as Awaited<ReturnType<typeof visit>>[],
      }),
    );
    for (let round = 0; round < ROUNDS; round++) {
      for (const { contender, visits } of sides)
        visits.push(await visit(server.pageUrl, contender, task));
    }
    server.close();
    const cells = (['ms', 'megabytes'] as const).flatMap((measure) => {
      const [peer = 0, ours = 0] = sides.map(({ visits }) =>
        median(visits.map((each) => each[measure])),
      );
      return [peer.toFixed(0), ours.toFixed(0), `${(peer / ours).toFixed(1)}×`];
    });
    rows.push([model.name, ...cells]);
  }
  console.log(
    formatTable(['model', 'peer ms', 'siskin ms', 'ratio', 'peer MB', 'siskin MB', 'ratio'], rows),
  );
});
