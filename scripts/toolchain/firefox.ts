import { findProgram, ScriptError } from '../command.ts';
import { installAsRoot } from './apt.ts';

const findFirefox = () => findProgram('firefox-esr', 'firefox');

/** The path of Firefox, which root installs with apt if it is missing. */
export async function firefoxBinary(): Promise<string> {
  if (!findFirefox()) await installAsRoot('firefox-esr');
  const path = findFirefox();
  if (path) return path;
  throw new ScriptError(
    'The slow tests need Firefox on PATH (on Debian: sudo apt-get install firefox-esr).',
  );
}
