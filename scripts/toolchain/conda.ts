import { cachedFolder } from '../cache.ts';
import { findProgram, run, ScriptError } from '../command.ts';

export const conda = findProgram('micromamba', 'mamba', 'conda');

export const condaAdvice =
  'Install micromamba (https://mamba.readthedocs.io), mamba or conda, and run this again.';

/** A prefix with these conda-forge packages. The installer checks each package's hash. */
export function condaPrefix(name: string, packages: string[]): Promise<string> {
  return cachedFolder(`tools/${name}`, packages, async (prefix) => {
    if (!conda) throw new ScriptError(`Cannot fetch ${packages.join(', ')}. ${condaAdvice}`);
    console.error(`  ${packages.join(' ')}`);
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await run(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...packages]);
  });
}
