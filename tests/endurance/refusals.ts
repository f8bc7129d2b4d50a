// Repeats a piece of work, with another of its allocations failing each time.
import { isDeepStrictEqual } from 'node:util';
import { load } from 'siskin';
import type { WatchedEngine } from '../support/watched-engine.ts';

/** Makes a call, and makes it again with memory to spare if it was OUT_OF_MEMORY. */
type Persist = <T>(call: () => T | Promise<T>) => Promise<T>;
export type Work = (persist: Persist, options: object) => Promise<unknown>;

const ALL = 2 ** 30;

export const withModel =
  (source, use, settings = {}): Work =>
  async (persist, options) => {
    const model = await persist(() => load(source, { ...options, ...settings }));
    try {
      return await use(model, persist);
    } finally {
      model.dispose();
    }
  };

export const runsOf = (source, runs: object[], settings = {}) =>
  withModel(
    source,
    async (model, persist) => {
      const results = [];
      for (const inputs of runs) results.push(await persist(() => model.run(inputs)));
      return results;
    },
    settings,
  );

async function attempt({ heap, options }: WatchedEngine, work: Work, after: number, count: number) {
  let refused = false;
  const persist: Persist = async (call) => {
    try {
      return await call();
    } catch (error) {
      if (error.code !== 'OUT_OF_MEMORY') throw error;
      heap.refuseAllocations(0, 0);
      refused = true;
      return call();
    }
  };
  heap.refuseAllocations(after, count);
  try {
    const result = await work(persist, options);
    return { result, refused, reached: refused || heap.refuseAllocations(0, 0) < count };
  } finally {
    heap.refuseAllocations(0, 0);
  }
}

async function countAllocations(engine: WatchedEngine, work: Work) {
  let enough = 64;
  while ((await attempt(engine, work, enough, 1)).reached) enough = Math.ceil(1.5 * enough);
  return enough;
}

/**
 * At up to `most` points, evenly spread, fails one allocation, and then all from there on. Each time
 * the work must give what it gives undisturbed, and leave the heap as it found it.
 */
export async function refuseAllocations(engine: WatchedEngine, work: Work, most = Infinity) {
  const { heap, memory } = engine;
  const { result: expected } = await attempt(engine, work, 0, 0);
  const step = most === Infinity ? 1 : Math.ceil((await countAllocations(engine, work)) / most);
  // What is written through a null pointer lands at the far end of the stack.
  const atNull = new Uint32Array(memory.buffer, 0, 8);
  const faults: string[] = [];
  let refusals = 0;
  for (let after = step >> 1, more = true; more && faults.length < 3; after += step) {
    for (const count of [1, ALL]) {
      const fault = (text: string) => faults.push(`${count} refused after ${after}: ${text}`);
      const growth = async () => {
        const before = heap.allocatedBytes();
        const { result, refused, reached } = await attempt(engine, work, after, count);
        if (!isDeepStrictEqual(result, expected)) fault('the result differs');
        if (atNull.some(Boolean)) fault('address 0 was written to');
        refusals += Number(refused);
        more = reached;
        return heap.allocatedBytes() - before;
      };
      try {
        // A table that all models share may grow once, but a leak comes back.
        if ((await growth()) > 0 && (await growth()) > 0) fault('memory leaks');
      } catch (error) {
        fault(`${error.code}: ${error.message}`);
      }
    }
  }
  return { faults, refusals };
}
