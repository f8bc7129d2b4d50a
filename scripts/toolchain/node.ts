import { join } from 'node:path';
import { condaPrefix } from './conda.ts';

/** The path of a Node of this major version. 20 has plain SIMD only; 24 has relaxed SIMD too. */
export async function nodeBinary(major: 20 | 24): Promise<string> {
  if (process.versions.node.startsWith(`${major}.`)) return process.execPath;
  return join(await condaPrefix(`node${major}`, [`nodejs=${major}`]), 'bin/node');
}
