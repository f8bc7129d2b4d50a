import { type InputSpec, seededInputs } from '../../scripts/models/inputs.ts';
import type { Job, Session } from './engine.ts';
import { measureLimit } from './limit.ts';
import { type LiteRtSettings, openLiteRt } from './litert.ts';
import { type OnnxRuntimeSettings, openOnnxRuntime } from './onnxruntime.ts';
import { openSiskin, type SiskinSettings } from './siskin.ts';

export type Settings = SiskinSettings | OnnxRuntimeSettings | LiteRtSettings;

export interface Task {
  modelUrl: string;
  inputs: InputSpec[];
  threads: number;
}

function openSession(job: Job, settings: Settings): Promise<Session> {
  switch (settings.engine) {
    case 'siskin':
      return openSiskin(job, settings);
    case 'onnxruntime':
      return openOnnxRuntime(job, settings);
    case 'litert':
      return openLiteRt(job, settings);
  }
}

let session: Session;

/** The time of one run. Short runs are timed together, as the browser's clock steps by 5 µs. */
async function sampleMs(): Promise<number> {
  const start = performance.now();
  for (let runs = 1; ; runs++) {
    await session.run();
    const elapsed = performance.now() - start;
    if (elapsed >= 0.5) return elapsed / runs;
  }
}

/** What the benchmark asks of one engine. It runs on a page's main thread or in a worker. */
export const runner = {
  async open(task: Task, settings: Settings) {
    session = await openSession({ ...task, inputs: seededInputs(task.inputs) }, settings);
    const { threads = task.threads } = session;
    if (threads !== task.threads) throw new Error(`got ${threads} of ${task.threads} threads`);
  },

  /** The milliseconds of the page's own loading, then of the engine's, the model's and one run. */
  async firstResult(task: Task, settings: Settings) {
    const inputs = seededInputs(task.inputs);
    const start = performance.now();
    session = await openSession({ ...task, inputs }, settings);
    await session.run();
    return (
      performance.now() - start + (performance.getEntriesByType('navigation')[0]?.duration ?? 0)
    );
  },

  outputs: () => session.run(),

  flops: async () => session.flops?.(),

  limit: measureLimit,

  /** V8 optimizes what is hot meanwhile, which takes more than one run. */
  async warmUp(ms: number) {
    const end = performance.now() + ms;
    for (let runs = 0; runs < 2 || performance.now() < end; runs++) await session.run();
  },

  /** The samples of one turn. Its first wakes threads and fills caches, and counts only if long. */
  async time(turnMs: number): Promise<number[]> {
    const first = await sampleMs();
    if (first > turnMs) return [first];
    const times = [];
    const end = performance.now() + turnMs;
    while (performance.now() < end) times.push(await sampleMs());
    return times;
  },
};

export type Runner = typeof runner;

export interface Call {
  method: keyof Runner;
  args: unknown[];
}

export function dispatch({ method, args }: Call): Promise<unknown> {
  return Reflect.apply(runner[method], runner, args);
}
