import { join } from 'node:path';
import { cacheRoot, withLock } from '../cache.ts';
import { findProgram, run } from '../command.ts';

/** Installs a Debian package, and does nothing for another user or on another system. */
export async function installAsRoot(name: string) {
  if (process.getuid?.() !== 0 || !findProgram('apt-get')) return;
  await withLock(join(cacheRoot, 'apt'), async () => {
    console.error(`Installing ${name} with apt`);
    const env = { DEBIAN_FRONTEND: 'noninteractive' };
    await run('apt-get', ['update', '-qq']);
    await run('apt-get', ['install', '-qq', '--no-install-recommends', name], { env });
  });
}
