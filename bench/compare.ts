import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { runScript, ScriptError } from '../scripts/command.ts';
import {
  comparableModels,
  findModel,
  findSet,
  type ModelEntry,
  modelSets,
} from '../scripts/models/catalog.ts';
import { fetchModel } from '../scripts/models/fetch.ts';
import { buildPackage } from '../scripts/package.ts';
import { launchChromium } from '../scripts/toolchain/chromium.ts';
import { type Measurement, measure, modelUrl, type Scope } from './measure.ts';
import { parseCount } from './options.ts';
import { formatMs, formatResults, meanSpeedUps } from './report.ts';
import { startServer } from './server.ts';
import { Stage } from './stage.ts';

const usage = `Times siskin against onnxruntime-web and LiteRT.js in Chromium.

npm run bench -- [options]
  --models A,B    only these models (default: ${comparableModels.map(({ name }) => name).join(',')})
  --set A,B       these sets of larger models: ${Object.keys(modelSets).join(',')}
  --threads 1,2   the thread counts
  --quick         short turns, the peer's usual settings only, and one column for siskin
  --no-build      time dist/ as it stands
  --json          print JSON`;

const full = {
  schedule: { warmUpMs: 1000, rounds: 8, turnMs: 150 },
  scope: { columns: ['siskin', 'worker', 'plain'], tunePeer: true } satisfies Scope,
};
const quick = {
  schedule: { warmUpMs: 400, rounds: 3, turnMs: 80 },
  scope: { columns: ['siskin'], tunePeer: false } satisfies Scope,
};

/** A model that fails is noted, and the others still run. */
async function measureAll(stage: Stage, models: ModelEntry[], threads: number, scope: Scope) {
  const results: Measurement[] = [];
  const failures: string[] = [];
  for (const model of models) {
    const title = `${model.name}, ${threads} thread(s)`;
    try {
      const result = await measure(stage, model, threads, scope);
      const { ms, peerMs } = result;
      console.error(
        `${title}: ${formatMs(ms.siskin ?? Number.NaN)} ms, peer ${formatMs(peerMs)} ms`,
      );
      results.push(result);
    } catch (error) {
      failures.push(`${title}: ${(error as Error).message.split('\n')[0]}`);
      console.error(failures.at(-1));
    }
    await stage.clear();
  }
  return { threads, results, failures, geometricMean: meanSpeedUps(results, scope.columns) };
}

await runScript(async () => {
  const { values } = parseArgs({
    options: {
      models: { type: 'string' },
      set: { type: 'string' },
      threads: { type: 'string', default: '1,2' },
      quick: { type: 'boolean' },
      'no-build': { type: 'boolean' },
      json: { type: 'boolean' },
      help: { type: 'boolean' },
    },
  });
  if (values.help) return console.log(usage);
  const chosen = [
    ...(values.models?.split(',').map(findModel) ?? []),
    ...(values.set?.split(',').flatMap(findSet) ?? []),
  ];
  const models = chosen.length > 0 ? chosen : comparableModels;
  const threadCounts = values.threads.split(',').map((text) => parseCount('--threads', text));
  const { schedule, scope } = values.quick ? quick : full;

  if (!values['no-build']) await buildPackage();
  const files: Record<string, string> = {};
  for (const model of models) files[modelUrl(model)] = await fetchModel(model);

  const server = await startServer(files);
  const browser = await launchChromium();
  const machine = `${cpus()[0]?.model}, ${availableParallelism()} cores, Chromium ${browser.version()}`;
  const groups = [];
  try {
    const stage = new Stage(
      browser,
      await browser.newBrowserCDPSession(),
      server.pageUrl,
      schedule,
    );
    for (const threads of threadCounts)
      groups.push(await measureAll(stage, models, threads, scope));
  } finally {
    await browser.close();
    server.close();
  }

  if (values.json) {
    console.log(JSON.stringify({ machine, groups }, null, 2));
  } else {
    console.log(`\n${machine}. A ratio is the peer's median time over siskin's.`);
    for (const { threads, results } of groups.filter(({ results }) => results.length > 0)) {
      console.log(`\n${threads} thread(s)\n\n${formatResults(results, scope.columns)}`);
    }
  }
  const failures = groups.flatMap((group) => group.failures);
  if (failures.length > 0)
    throw new ScriptError(`\nFailed, and in no mean:\n${failures.join('\n')}`);
});
