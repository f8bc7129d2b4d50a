import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { capture, runScript, ScriptError } from '../scripts/command.ts';
import { downloadSize } from '../scripts/download-size.ts';
import { findModel, findSet, modelSets } from '../scripts/models/catalog.ts';
import { buildPackage } from '../scripts/package.ts';
import { nodeBinary } from '../scripts/toolchain/node.ts';
import { measureLatency } from './latency.ts';
import { parseCount } from './options.ts';
import { measureOverhead } from './overhead.ts';
import { formatResults } from './report.ts';
import { keepResults, type Results } from './results.ts';
import { withStage } from './stage.ts';
import { measureStartup, startupModels } from './startup.ts';
import { targetModels } from './targets.ts';

const PARTS = ['latency', 'download', 'startup', 'overhead', 'ways-in', 'sweep'];

const usage = `Measures siskin against onnxruntime-web and LiteRT.js, and checks each target.

npm run bench -- [options]
  --parts A,B     only these of ${PARTS.join(',')}
  --models A,B    only these models, and unless --parts says more, only their latency
  --set A,B       the same for the sets ${Object.keys(modelSets).join(',')}
  --threads 1,2   the thread counts
  --quick         short turns, the peer's usual settings only, and one column for siskin
  --no-build      time dist/ as it stands
  --json          print JSON`;

function describeMachine(): Promise<Results> {
  return withStage({}, { warmUpMs: 0, rounds: 0, turnMs: 0 }, async (stage) => ({
    machine: `${cpus()[0]?.model}, ${availableParallelism()} cores, Chromium ${stage.version}`,
    limit: await stage.limit(),
  }));
}

/** Runs a part in a Node that has relaxed SIMD. */
async function measureInNode(script: string) {
  const args = ['--import', 'tsx', script, '--json'];
  return JSON.parse(await capture(await nodeBinary(24), args));
}

await runScript(async () => {
  const { values } = parseArgs({
    options: {
      parts: { type: 'string' },
      models: { type: 'string' },
      set: { type: 'string' },
      threads: { type: 'string', default: '1,2' },
      quick: { type: 'boolean', default: false },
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
  const modelsOr = (names: string[]) => (chosen.length > 0 ? chosen : names.map(findModel));
  const parts = values.parts?.split(',') ?? (chosen.length > 0 ? ['latency'] : PARTS);
  if (parts.some((part) => !PARTS.includes(part))) throw new ScriptError(usage);
  const threadCounts = values.threads.split(',').map((text) => parseCount('--threads', text));
  if (!values['no-build']) await buildPackage();

  const failures: string[] = [];
  const results = await describeMachine();
  if (parts.includes('latency')) {
    results.latency = await measureLatency({
      models: modelsOr(targetModels),
      threadCounts,
      quick: values.quick,
      onFailure: (message) => failures.push(message),
    });
  }
  if (parts.includes('download')) results.download = await downloadSize();
  if (parts.includes('startup')) results.startup = await measureStartup(modelsOr(startupModels));
  if (parts.includes('overhead')) results.overhead = await measureOverhead();
  if (parts.includes('ways-in')) results.waysIn = await measureInNode('bench/ways-in.ts');
  if (parts.includes('sweep')) results.sweep = await measureInNode('bench/sweep/sweep.ts');

  if (!values.quick) await keepResults(results);
  console.log(values.json ? JSON.stringify(results, null, 2) : `\n${formatResults(results)}`);
  if (failures.length > 0)
    throw new ScriptError(`\nFailed, and in no mean:\n${failures.join('\n')}`);
});
