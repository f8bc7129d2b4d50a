// Runs in a page, for bench/endurance.ts.
import type { Inputs, LoadOptions, Model } from 'siskin';

export interface Latency {
  work: string;
  /** From the time at which the signal was due, the worst of all tries. */
  rejectedMs: number;
  /** Until a short run after it has given its result. */
  readyMs: number;
}

const entry = '/siskin/index.js';
const TRIES = 8;

type Start = (signal: AbortSignal) => Promise<unknown>;

async function worst(work: string, spanMs: number, start: Start, next: () => Promise<unknown>) {
  const latency: Latency = { work, rejectedMs: 0, readyMs: 0 };
  let aborted = 0;
  for (let i = 1; i <= TRIES; i++) {
    const controller = new AbortController();
    const delay = Math.round((spanMs * i) / (TRIES + 1));
    const due = performance.now() + delay;
    setTimeout(() => controller.abort(), delay);
    try {
      // It may end before the signal fires, also by holding the timer up.
      await start(controller.signal);
    } catch (error) {
      if ((error as { code: string }).code !== 'ABORTED') throw error;
      aborted++;
    }
    latency.rejectedMs = Math.max(latency.rejectedMs, performance.now() - due);
    await next();
    latency.readyMs = Math.max(latency.readyMs, performance.now() - due);
  }
  if (aborted === 0) throw new Error(`${work} was never aborted.`);
  return latency;
}

export async function measureAborts(options: LoadOptions): Promise<Latency[]> {
  const { load }: typeof import('siskin') = await import(entry);
  const [loop, power] = [await load('/loop', options), await load('/power', options)];
  const square = (size: number) => ({
    p1: { shape: [size, size], data: new Float32Array(size * size) },
  });
  const [endless, large] = [{ trips: [1e15] }, square(2048)];
  const shortLoop = () => loop.run({ trips: [1] });
  const running = (model: Model, inputs: Inputs) => (signal: AbortSignal) =>
    model.run(inputs, { signal });
  const loading = (source: string | Uint8Array) => async (signal?: AbortSignal) =>
    (await load(source, { ...options, signal })).dispose();
  const queued: Start = (signal) => {
    loop.run(endless, { signal }).catch(() => {});
    return loop.run(endless, { signal });
  };
  const latencies = [
    await worst('a download', 100, loading('/stalled'), shortLoop),
    await worst('a queued run', 100, queued, shortLoop),
    await worst('a long network', 200, running(power, large), () => power.run(square(2))),
    await worst('an endless loop', 100, running(loop, endless), shortLoop),
  ];
  for (const [work, url] of [
    ['compiling 20,000 nodes', '/deep'],
    ['compiling 100 MB of weights', '/heavy'],
    ['packing one weight of 268 MB', '/head'],
    ['folding one weight of 268 MB', '/half-head'],
  ] as const) {
    const start = loading(new Uint8Array(await (await fetch(url)).arrayBuffer()));
    const began = performance.now();
    await start();
    latencies.push(await worst(work, 0.8 * (performance.now() - began), start, shortLoop));
  }
  return latencies;
}
