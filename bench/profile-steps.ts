import { parseArgs } from 'node:util';
import type { Model } from 'siskin';
import { runScript, ScriptError } from '../scripts/command.ts';
import { modelUsage, shapeOption, withModel } from '../scripts/models/open.ts';
import { formatTable } from '../scripts/table.ts';
import { parseCount } from './options.ts';
import { gigaflopsPerSecond, median, sum } from './statistics.ts';

const usage = `Shows where a model's time goes, in Node.

npm run bench:profile -- MODEL... [options]
${modelUsage}
  --threads N                default 1
  --top N                    how many of the slowest steps to list; default 20
  --plain                    use the plain SIMD engine
  --no-build                 profile dist/ as it stands`;

type Inputs = Parameters<Model['run']>[0];
type Step = Awaited<ReturnType<Model['profile']>>['steps'][number];

async function repeat<T>(ms: number, work: () => Promise<T>): Promise<T[]> {
  const results = [];
  const end = performance.now() + ms;
  while (results.length < 3 || performance.now() < end) results.push(await work());
  return results;
}

async function medianRunMs(model: Model, inputs: Inputs): Promise<number> {
  const times = await repeat(700, async () => {
    const start = performance.now();
    await model.run(inputs);
    return performance.now() - start;
  });
  return median(times);
}

async function medianSteps(model: Model, inputs: Inputs): Promise<Step[]> {
  const runs = await repeat(700, async () => (await model.profile(inputs)).steps);
  return (runs[0] ?? []).map((step, i) => ({
    ...step,
    ms: median(runs.map((run) => run[i]?.ms ?? 0)),
  }));
}

const msOf = (steps: Step[]) => sum(steps.map(({ ms }) => ms));
const flopsOf = (steps: Step[]) => sum(steps.map(({ flops }) => flops));
const figureTitles = ['ms', 'share', 'GFLOP/s'];

function figures(steps: Step[], totalMs: number): string[] {
  const [ms, flops] = [msOf(steps), flopsOf(steps)];
  const rate = flops > 0 && ms > 0 ? gigaflopsPerSecond(flops, ms).toFixed(1) : '';
  return [ms.toFixed(3), `${((100 * ms) / totalMs).toFixed(1)}%`, rate];
}

function kernelTable(steps: Step[]): string {
  const totalMs = msOf(steps);
  const rows = [...Map.groupBy(steps, ({ op, kernel }) => `${op}: ${kernel}`)]
    .sort(([, a], [, b]) => msOf(b) - msOf(a))
    .map(([kernel, group]) => [kernel, String(group.length), ...figures(group, totalMs)]);
  return formatTable(['kernel', 'steps', ...figureTitles], rows);
}

function stepTable(steps: Step[], count: number): string {
  const totalMs = msOf(steps);
  const shapes = (list: Step['inputShapes']) => list.map((shape) => `[${shape}]`).join(' ');
  const rows = steps
    .toSorted((a, b) => b.ms - a.ms)
    .slice(0, count)
    .map((step) => [
      `${step.op}: ${step.kernel}`,
      ...figures([step], totalMs),
      `${shapes(step.inputShapes)} → ${shapes(step.outputShapes)}`,
      JSON.stringify(step.sources[0] ?? ''),
    ]);
  return formatTable(['step', ...figureTitles, 'shapes', 'source'], rows);
}

await runScript(async () => {
  const { values, positionals } = parseArgs({
    options: {
      ...shapeOption,
      threads: { type: 'string', default: '1' },
      top: { type: 'string', default: '20' },
      plain: { type: 'boolean' },
      'no-build': { type: 'boolean' },
      help: { type: 'boolean' },
    },
    allowPositionals: true,
  });
  if (values.help) return console.log(usage);
  if (positionals.length === 0) throw new ScriptError(usage);
  const top = parseCount('--top', values.top);
  const options = {
    worker: false,
    threads: parseCount('--threads', values.threads),
    wasm: values.plain ? new URL(import.meta.resolve('siskin/siskin.wasm')) : undefined,
  };

  for (const source of positionals) {
    await withModel({ source, shapes: values.shape, options }, async (model, inputs) => {
      await medianRunMs(model, inputs); // V8 optimizes what is hot meanwhile.
      const runMs = await medianRunMs(model, inputs);
      const steps = await medianSteps(model, inputs);
      const rate = gigaflopsPerSecond(flopsOf(steps), runMs).toFixed(1);
      console.log(
        `\n${source}, ${model.threads} thread(s): ${runMs.toFixed(3)} ms a run, ${rate} GFLOP/s; ` +
          `${msOf(steps).toFixed(3)} ms in ${steps.length} steps\n`,
      );
      console.log(`${kernelTable(steps)}\n\n${stepTable(steps, top)}`);
    });
  }
});
