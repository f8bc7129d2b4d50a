import { orAbort } from '../client/abort.ts';
import type { Platform } from '../client/platform.ts';
import type { Results } from '../engine/protocol.ts';
import { leaseFor } from './lease.ts';
import { sendFile } from './send-file.ts';
import { readSource } from './source.ts';
import type { LoadOptions, ModelSource } from './types.ts';

/** Has an engine work on a file, and leaves nothing in the engine. */
export async function processFile<
  Task extends { op: 'convert' } | { op: 'inspect'; stage: number },
>(
  platform: Platform,
  source: ModelSource,
  options: LoadOptions,
  task: Task,
): Promise<Results[Task['op']]> {
  const { signal } = options;
  const lease = leaseFor(platform, options);
  let forget: (() => void) | undefined;
  try {
    const starting = Promise.all([lease.connection, readSource(platform, source, options)]);
    const [connection, file] = await orAbort(starting, signal);
    const model = connection.newId();
    forget = () => connection.dispose(model);
    return (await sendFile(
      { ...task, model },
      { platform, connection, source, file, options },
    )) as Results[Task['op']];
  } finally {
    forget?.();
    lease.release();
  }
}
