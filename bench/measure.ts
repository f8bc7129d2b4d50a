import type { ModelEntry } from '../scripts/models/catalog.ts';
import { checkAgreement } from './agreement.ts';
import { type Contender, siskinContenders } from './contenders.ts';
import type { Task } from './page/runner.ts';
import type { Entrant, Stage } from './stage.ts';

export type SiskinColumn = keyof typeof siskinContenders;

export interface Measurement {
  model: string;
  threads: number;
  /** The peer and its fastest settings. */
  peer: string;
  peerMs: number;
  ms: Partial<Record<SiskinColumn, number>>;
  flops: number;
  /** The largest relative RMS error of an output, against the peer's. */
  error: number;
}

interface Contest {
  model: ModelEntry;
  threads: number;
  /** The peer's settings to choose among. */
  peers: Contender[];
  columns: SiskinColumn[];
}

export function speedUp({ peerMs, ms }: Measurement, column: SiskinColumn): number {
  return peerMs / (ms[column] ?? Number.NaN);
}

export const modelUrl = (model: ModelEntry) => `/models/${model.name}`;

async function enterFastest(stage: Stage, contenders: Contender[], task: Task): Promise<Entrant> {
  const entrants = [];
  for (const contender of contenders) entrants.push(await stage.enter(contender, task));
  const times = await stage.race(entrants, entrants.length > 1 ? 2 : 0);
  const [fastest, ...others] = [...times].sort(([, a], [, b]) => a - b).map(([entrant]) => entrant);
  for (const entrant of others) await entrant.close();
  return fastest as Entrant;
}

export async function measure(
  stage: Stage,
  { model, threads, peers, columns }: Contest,
): Promise<Measurement> {
  const task = { modelUrl: modelUrl(model), inputs: model.inputs, threads };
  const peer = await enterFastest(stage, peers, task);
  const expected = await peer.call('outputs');

  const ours = new Map<SiskinColumn, Entrant>();
  let error = 0;
  for (const column of columns) {
    const entrant = await stage.enter(siskinContenders[column], task);
    const outputs = await entrant.call('outputs');
    error = Math.max(error, checkAgreement(entrant.contender.label, outputs, expected, model));
    ours.set(column, entrant);
  }

  const times = await stage.race([peer, ...ours.values()]);
  return {
    model: model.name,
    threads,
    peer: peer.contender.label,
    peerMs: times.get(peer) as number,
    ms: Object.fromEntries([...ours].map(([column, entrant]) => [column, times.get(entrant)])),
    flops: (await ours.get('siskin')?.call('flops')) ?? 0,
    error,
  };
}
