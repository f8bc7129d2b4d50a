import type { Inputs, Model } from '../api/types.ts';
import { load } from '../node/index.ts';
import { decimal, defineCommand, ExitCode, wholeNumber } from './command.ts';
import { gatherInputs, INPUT_OPTIONS } from './inputs.ts';
import { saveFile } from './outputs.ts';
import { formatMs, printJson, printSection } from './printing.ts';
import { THREADS_OPTION, threadsOf } from './run.ts';
import { SOURCE_OPTIONS, Source } from './source.ts';

/** Long enough for the JavaScript engine to have optimized the kernels. */
const WARM_UP_MS = 300;
const PROFILES = 3;

/** Times runs, one at least, until `isEnough` says so. */
function timeRuns(model: Model, inputs: Inputs, isEnough: (runs: number, ms: number) => boolean) {
  const times: number[] = [];
  const first = performance.now();
  do {
    const started = performance.now();
    model.runSync(inputs);
    times.push(performance.now() - started);
  } while (!isEnough(times.length, performance.now() - first));
  return times;
}

function latencyOf(times: number[]) {
  const sorted = Float64Array.from(times).sort();
  const at = (share: number) => sorted[Math.max(Math.ceil(share * sorted.length) - 1, 0)] as number;
  const mean = times.reduce((sum, ms) => sum + ms) / times.length;
  return { min: at(0), p50: at(0.5), p90: at(0.9), p99: at(0.99), max: at(1), mean };
}

/** The fastest of a few is the least disturbed. */
async function bestProfile(model: Model, inputs: Inputs) {
  let best = await model.profile(inputs);
  for (let i = 1; i < PROFILES; i++) {
    const next = await model.profile(inputs);
    if (next.ms < best.ms) best = next;
  }
  return best;
}

export const bench = defineCommand(
  'Times a model, and lists its slowest steps.',
  {
    seconds: { value: 'S', help: 'how long to measure (default 2)' },
    runs: { value: 'N', help: 'measure this many runs instead' },
    top: { value: 'N', help: 'how many steps to list (default 10)' },
    trace: { value: 'FILE', help: 'write a Chrome trace of one run' },
    ...THREADS_OPTION,
    ...INPUT_OPTIONS,
    ...SOURCE_OPTIONS,
  },
  async (path, values) => {
    const seconds = decimal('seconds', values.seconds ?? '2');
    const wanted = values.runs === undefined ? undefined : wholeNumber('runs', values.runs, 1);
    const top = wholeNumber('top', values.top ?? '10');
    const started = performance.now();
    const model = await new Source(path, values).read(load, threadsOf(values));
    const loadMs = performance.now() - started;
    const { inputs } = await gatherInputs(model.inputs, values);

    const [firstMs = 0] = timeRuns(model, inputs, (_, ms) => ms >= WARM_UP_MS);
    const times = timeRuns(model, inputs, (runs, ms) =>
      wanted ? runs >= wanted : ms >= seconds * 1000,
    );
    const latency = latencyOf(times);
    const profile = await bestProfile(model, inputs);
    const { threads } = model;
    model.dispose();
    if (values.trace !== undefined) await saveFile(values.trace, profile.toChromeTrace());

    const steps = profile.steps.toSorted((a, b) => b.ms - a.ms).slice(0, top);
    if (values.json) {
      printJson({ threads, runs: times.length, loadMs, firstMs, latency, steps });
      return ExitCode.success;
    }
    console.log(`Loaded in ${formatMs(loadMs)}. The first run took ${formatMs(firstMs)}.`);
    printSection(
      `Latency over ${times.length} runs on ${threads} thread${threads === 1 ? '' : 's'}`,
      Object.entries(latency).map(([name, ms]) => [name, formatMs(ms)]),
    );
    const rows = steps.map(({ ms, op, kernel, outputShapes, sources }) => [
      formatMs(ms),
      `${Math.round((100 * ms) / (profile.ms || 1))}%`,
      op,
      kernel,
      outputShapes.map((shape) => `[${shape}]`).join(' '),
      sources[0] ?? '',
    ]);
    printSection(`Slowest of ${profile.steps.length} steps`, rows);
    return ExitCode.success;
  },
);
