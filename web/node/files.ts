import { createReadStream } from 'node:fs';
import { readFile as read, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { allocate, SiskinError } from '../engine/index.ts';

/** Undefined for what `fetch` reads. */
function pathOf(location: string | URL): string | undefined {
  const text = `${location}`;
  if (/^(https?|data|blob):/i.test(text)) return undefined;
  return /^file:/i.test(text) ? fileURLToPath(text) : text;
}

/** Node reads no more than 2 GB at a time. */
async function readHuge(path: string, signal?: AbortSignal): Promise<Uint8Array> {
  const bytes = allocate('uint8', (await stat(path)).size) as Uint8Array;
  let at = 0;
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 2 ** 22 })) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  return bytes.subarray(0, at);
}

export function readFile(location: string | URL, signal?: AbortSignal) {
  const path = pathOf(location);
  if (path === undefined) return undefined;
  return read(path, { signal }).catch((error) => {
    if (error.code !== 'ERR_FS_FILE_TOO_LARGE') throw error;
    return readHuge(path, signal);
  });
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/**
 * A model that is a link has two folders: the one it was given in and the one it lies in. Hugging
 * Face's cache links both the model and its data from the first into the second.
 */
async function resolveBeside(model: string, location: string): Promise<string> {
  const given = await realpath(dirname(model));
  const resolved = dirname(await realpath(model));
  const path = await realpath(join(given, location)).catch((error) =>
    realpath(join(resolved, location)).catch(() => Promise.reject(error)),
  );
  if ((isInside(given, path) || isInside(resolved, path)) && (await stat(path)).isFile())
    return path;
  throw new SiskinError(
    'INVALID_MODEL',
    `the external data ${JSON.stringify(location)} lead to no file in the model's folder.`,
  );
}

export function findBeside(model: string | URL, location: string) {
  const path = pathOf(model);
  return path === undefined ? undefined : resolveBeside(path, location);
}
