// The figures of each part of the benchmark, kept until that part is measured again.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildRoot } from '../scripts/cmake.ts';
import type { Measurement } from './measure.ts';
import type { Overhead } from './overhead.ts';
import type { Startup } from './startup.ts';
import type { SweepResult } from './sweep/sweep.ts';
import type { WayIn } from './ways-in.ts';

export interface Results {
  machine?: string;
  /** What one core can do with 128-bit vectors, in GFLOP/s. */
  limit?: number;
  latency?: Measurement[];
  /** Bytes after brotli. */
  download?: number;
  startup?: Startup[];
  overhead?: Overhead[];
  waysIn?: WayIn[];
  /** The worst first. */
  sweep?: SweepResult[];
}

const path = join(buildRoot, 'benchmark.json');

export async function readResults(): Promise<Results> {
  return JSON.parse(await readFile(path, 'utf8').catch(() => '{}'));
}

export async function keepResults(fresh: Results) {
  const old = await readResults();
  const key = ({ model, threads }: Measurement) => `${model} ${threads}`;
  const all = [...(old.latency ?? []), ...(fresh.latency ?? [])];
  const latency = [...new Map(all.map((each) => [key(each), each])).values()];
  await mkdir(buildRoot, { recursive: true });
  await writeFile(path, JSON.stringify({ ...old, ...fresh, latency }));
}
