// Timing in Node, where the sides take turns so that a machine's drift hits all alike.
import { median } from './statistics.ts';

export interface Turns {
  warmUpRounds: number;
  rounds: number;
  /** A turn repeats its side for at least this long. */
  turnMs?: number;
  /** Is not timed. */
  afterTurn?: () => void;
  /** Makes one figure of a side's turns. The default is the median. */
  summarize?: (times: number[]) => number;
}

async function meanMs(side: () => unknown, turnMs: number): Promise<number> {
  const start = performance.now();
  let runs = 0;
  for (; runs === 0 || performance.now() - start < turnMs; runs++) await side();
  return (performance.now() - start) / runs;
}

/** Each side's milliseconds. */
export async function takeTurns(
  sides: (() => unknown)[],
  { warmUpRounds, rounds, turnMs = 0, afterTurn, summarize = median }: Turns,
): Promise<number[]> {
  const laps = sides.map((side) => ({ side, times: [] as number[] }));
  for (let round = 0; round < warmUpRounds + rounds; round++) {
    for (const { side, times } of round % 2 ? laps.toReversed() : laps) {
      times.push(await meanMs(side, turnMs));
      afterTurn?.();
    }
  }
  return laps.map(({ times }) => summarize(times.slice(warmUpRounds)));
}
