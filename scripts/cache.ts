import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import lockfile from 'proper-lockfile';
import { ScriptError } from './command.ts';

const userCache =
  process.env.XDG_CACHE_HOME ||
  join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');

export const cacheRoot = resolve(process.env.SISKIN_CACHE || join(userCache, 'siskin'));

export function sha256(content: Uint8Array | string): string {
  return createHash('sha256').update(content).digest('hex');
}

export function checkHash(what: string, content: Uint8Array, expected: string) {
  const actual = sha256(content);
  if (actual === expected) return;
  throw new ScriptError(
    `${what} has SHA-256 ${actual}, but ${expected} is pinned. ` +
      'The download was cut short or the file has changed at its source; nothing was kept.',
  );
}

/** Does the work while no other process works on `path`. */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  await mkdir(dirname(path), { recursive: true });
  const options = { realpath: false, stale: 30_000 };
  if (await lockfile.check(path, options)) console.error(`Waiting for another user of ${path}`);
  const retries = { forever: true, minTimeout: 250, maxTimeout: 250 };
  const release = await lockfile.lock(path, { ...options, retries });
  try {
    return await work();
  } finally {
    await release();
  }
}

/**
 * A folder of the cache, filled once for each `recipe`. It is filled in place, as conda
 * environments cannot move, and counts only once its marker is written.
 */
export async function cachedFolder(
  name: string,
  recipe: unknown,
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  const folder = join(cacheRoot, `${name}-${sha256(JSON.stringify(recipe)).slice(0, 8)}`);
  const marker = join(folder, '.complete');
  if (existsSync(marker)) return folder;
  await withLock(folder, async () => {
    if (existsSync(marker)) return;
    console.error(`Fetching ${name} into ${folder}`);
    await rm(folder, { recursive: true, force: true });
    try {
      await fill(folder);
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
    await writeFile(marker, '');
  });
  return folder;
}
