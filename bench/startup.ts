// From navigation to the first result in a fresh browser, and the renderer's peak memory.
import { readFile } from 'node:fs/promises';
import type { ModelEntry } from '../scripts/models/catalog.ts';
import { fetchModel } from '../scripts/models/fetch.ts';
import { withChromium } from '../scripts/toolchain/chromium.ts';
import { type Contender, peerContenders, siskinContenders } from './contenders.ts';
import { modelUrl } from './measure.ts';
import type { Task } from './page/runner.ts';
import { startServer } from './server.ts';
import { Entrant } from './stage.ts';
import { median } from './statistics.ts';

interface Visit {
  ms: number;
  megabytes: number;
}

export interface Startup {
  model: string;
  peer: Visit;
  siskin: Visit;
}

export const startupModels = [
  ...['silero-vad-v5', 'blazeface-front', 'selfie-segmentation', 'hand-landmark-full'],
  ...['ppocr-v4-det', 'minilm-128', 'smollm2-q4-token'],
];
const ROUNDS = 3;
const SETTLE_MS = 300;

async function peakMegabytes(pid: number): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  return Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1024;
}

/** Each engine is called from the page's main thread, as its documentation shows it. */
async function visit(pageUrl: string, contender: Contender, task: Task) {
  return withChromium(async (browser) => {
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
  });
}

function medianVisit(visits: Visit[]): Visit {
  return {
    ms: median(visits.map(({ ms }) => ms)),
    megabytes: median(visits.map(({ megabytes }) => megabytes)),
  };
}

export async function measureStartup(models: ModelEntry[]): Promise<Startup[]> {
  const results = [];
  for (const model of models) {
    const server = await startServer({ [modelUrl(model)]: await fetchModel(model) });
    const task = { modelUrl: modelUrl(model), inputs: model.inputs, threads: 1 };
    const peer: Visit[] = [];
    const siskin: Visit[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      peer.push(await visit(server.pageUrl, peerContenders(model, 1)[0] as Contender, task));
      siskin.push(await visit(server.pageUrl, siskinContenders.worker, task));
    }
    server.close();
    results.push({ model: model.name, peer: medianVisit(peer), siskin: medianVisit(siskin) });
  }
  return results;
}
