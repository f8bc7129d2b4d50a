import type { Connection } from '../client/connection.ts';
import type { Platform } from '../client/platform.ts';
import { buffersOf, type SiskinError } from '../engine/index.ts';
import type { FileRequest, FileTask, Results, Wanted } from '../engine/protocol.ts';
import type { FileBytes } from '../engine/stored-file.ts';
import { hostOf } from './custom-operators.ts';
import { externalDataReader } from './external-data.ts';
import { copyInPieces } from './pieces.ts';
import type { ModelFile } from './source.ts';
import type { LoadOptions, ModelSource } from './types.ts';

export interface Delivery {
  platform: Platform;
  connection: Connection;
  source: ModelSource;
  file: ModelFile;
  options: LoadOptions;
}

/** Hands the engine a model's file, and once it has named them, the files of its external data. */
export async function sendFile<Task extends FileTask>(
  task: Task,
  { platform, connection, source, file, options }: Delivery,
): Promise<Results[Task['op']]> {
  const { outputs = [], dims = {}, optimize = true, signature, signal } = options;
  const transfer: ArrayBuffer[] = [];
  const handOver = async (bytes: FileBytes) => {
    if (connection.service) return bytes;
    const own = bytes.borrowed ? await copyInPieces(bytes, signal) : bytes;
    transfer.push(...buffersOf(own));
    return own;
  };
  const external: FileRequest['external'] = new Map();
  const settings = {
    outputs: [...new Set(outputs)],
    dims: Object.entries(dims),
    optimize,
    customOps: Object.keys(options.customOps ?? {}),
  };
  const host = hostOf(options.customOps);
  const request: FileRequest = {
    ...task,
    ...settings,
    signature,
    file: await handOver(file),
    external,
  };
  const readExternal = externalDataReader(platform, source, file, options);
  for (;;) {
    const call = connection.call(request, { signal, host, transfer: transfer.splice(0) });
    const result = (await call) as Results[FileTask['op']] | Wanted;
    if (!('wanted' in result)) return result as Results[Task['op']];
    request.file = await handOver(result.file);
    for (const location of result.wanted) {
      try {
        const isLast = location === result.wanted.at(-1);
        external.set(location, await handOver(await readExternal(location, isLast)));
      } catch (error) {
        // A model can be inspected without its weights.
        if (task.op !== 'inspect' || (error as SiskinError).code !== 'FETCH_FAILED') throw error;
        external.set(location, false);
      }
    }
  }
}
