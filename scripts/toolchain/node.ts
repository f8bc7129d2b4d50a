import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { projectRoot } from '../command.ts';
import { condaPrefix } from './conda.ts';

/** The path of a Node of this major version. 20 has plain SIMD only; 24 has relaxed SIMD too. */
export async function nodeBinary(major: 20 | 24): Promise<string> {
  if (process.versions.node.startsWith(`${major}.`)) return process.execPath;
  return join(await condaPrefix(`node${major}`, [`nodejs=${major}`]), 'bin/node');
}

/**
 * Hands over to a TypeScript program, which Node 24 runs as it is, in the folder where the user
 * called npm. A newer Node does as well.
 */
export async function runInModernNode(script: string, args: string[]) {
  const node =
    Number.parseInt(process.versions.node, 10) > 24 ? process.execPath : await nodeBinary(24);
  const { status } = spawnSync(node, [join(projectRoot, script), ...args], {
    cwd: process.env.INIT_CWD,
    stdio: 'inherit',
  });
  process.exitCode = status ?? 1;
}
