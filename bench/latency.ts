// Each model on siskin and on its peer, taking turns.
import type { ModelEntry } from '../scripts/models/catalog.ts';
import { fetchModel } from '../scripts/models/fetch.ts';
import { type Contender, peerContenders } from './contenders.ts';
import { type Measurement, measure, modelUrl, type SiskinColumn } from './measure.ts';
import { formatMs } from './report.ts';
import { withStage } from './stage.ts';

export interface LatencyOptions {
  models: ModelEntry[];
  threadCounts: number[];
  quick: boolean;
  /** A model that fails is reported here, and the others still run. */
  onFailure(message: string): void;
}

export async function measureLatency({ models, threadCounts, quick, onFailure }: LatencyOptions) {
  const files: Record<string, string> = {};
  for (const model of models) files[modelUrl(model)] = await fetchModel(model);
  const schedule = quick
    ? { warmUpMs: 400, rounds: 3, turnMs: 80 }
    : { warmUpMs: 600, rounds: 5, turnMs: 120 };
  const columns: SiskinColumn[] = quick ? ['siskin'] : ['siskin', 'worker', 'plain'];

  return withStage(files, schedule, async (stage) => {
    const results: Measurement[] = [];
    for (const model of models) {
      let winner: Contender | undefined;
      for (const threads of threadCounts) {
        const title = `${model.name}, ${threads} thread(s)`;
        const all = peerContenders(model, threads);
        // The settings that won with one count of threads serve the others, where they can.
        const known = all.find(({ label }) => label === winner?.label);
        const peers = known ? [known] : quick ? all.slice(0, 1) : all;
        try {
          const result = await measure(stage, { model, threads, peers, columns });
          const { ms, peerMs, peer } = result;
          winner = peers.find(({ label }) => label === peer);
          console.error(`${title}: ${formatMs(ms.siskin ?? 0)} ms, peer ${formatMs(peerMs)} ms`);
          results.push(result);
        } catch (error) {
          onFailure(`${title}: ${(error as Error).message.split('\n')[0]}`);
        }
        await stage.clear();
      }
    }
    return results;
  });
}
