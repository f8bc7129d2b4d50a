import { orAbort } from '../client/abort.ts';
import type { Connection } from '../client/connection.ts';
import type { Platform } from '../client/platform.ts';
import { hostOf } from './custom-operators.ts';
import { leaseFor } from './lease.ts';
import { LoadedModel } from './model.ts';
import { checkOptions, LOAD_OPTIONS } from './options.ts';
import { sendFile } from './send-file.ts';
import { readSource } from './source.ts';
import type { LoadOptions, Model, ModelSource } from './types.ts';

const MOST_THREADS = 32;

/** Past four, half of a machine's logical cores tend to be shared or slow. */
const defaultThreads = (cores: number) => Math.min(cores, 8, Math.max(4, cores >> 1));

async function startThreads(
  platform: Platform,
  connection: Connection,
  model: number,
  { threads = defaultThreads(platform.cores()), signal }: LoadOptions,
): Promise<number> {
  const count = Math.min(threads, MOST_THREADS);
  if (count === 1 || !platform.canUseThreads(!connection.service)) return 1;
  return Math.min(count, await connection.call({ op: 'threads', model, count }, { signal }));
}

export async function loadModel(
  platform: Platform,
  source: ModelSource,
  options: LoadOptions = {},
): Promise<Model> {
  checkOptions(options, LOAD_OPTIONS);
  const { signal } = options;

  // The engine and its threads start while the file arrives.
  const lease = leaseFor(platform, options);
  const reading = readSource(platform, source, options);
  let { release: free } = lease;
  try {
    // A failed read need not wait for the engine.
    const started = Promise.race([lease.connection, reading.then(() => lease.connection)]);
    const connection = await orAbort(started, signal);
    const id = connection.newId();
    free = freeing(connection, id, lease.release);
    const threads = startThreads(platform, connection, id, options);
    threads.catch(() => {});
    const file = await orAbort(reading, signal);
    const delivery = { platform, connection, source, file, options };
    const ports = await sendFile({ op: 'load', model: id }, delivery);
    return new LoadedModel({
      host: hostOf(options.customOps),
      connection,
      id,
      ports,
      threads: await threads,
      free,
    });
  } catch (error) {
    free();
    throw error;
  }
}

// A closure made inside `loadModel` would keep the file's bytes alive as long as the model.
const freeing = (connection: Connection, id: number, release: () => void) => () => {
  connection.dispose(id);
  release();
};
