import type { Spawn } from '../engine/pool.ts';

/** What differs between a browser and Node. */
export interface Platform {
  isMainThread: boolean;
  /** Whether an engine in a worker, or on the calling thread, can have a pool. */
  canUseThreads(inWorker: boolean): boolean;
  cores(): number;
  spawn: Spawn;
  /** The whole of a file on disk, or undefined if `location` is for `fetch`. */
  readFile?(location: string | URL, signal?: AbortSignal): Promise<Uint8Array> | undefined;
  /** The path of a file in the folder of a model on disk, or undefined if `model` is for `fetch`. */
  findBeside?(model: string | URL, location: string): Promise<string> | undefined;
}
