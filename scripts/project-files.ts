import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { capture, projectRoot } from './command.ts';

/** The project's files with these extensions, committed or not, relative to its root. */
export async function projectFiles(...extensions: string[]): Promise<string[]> {
  const patterns = extensions.map((extension) => `*.${extension}`);
  const which = ['--cached', '--others', '--exclude-standard'];
  const listing = await capture('git', ['ls-files', '-z', ...which, '--', ...patterns]);
  return listing.split('\0').filter((path) => path && existsSync(join(projectRoot, path)));
}
