import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { cacheRoot, withLock } from '../cache.ts';
import { findProgram, run, ScriptError } from '../command.ts';

const macChrome = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

function findChromium(): string | undefined {
  return (
    process.env.SISKIN_CHROMIUM ||
    findProgram('chromium', 'chromium-browser', 'google-chrome') ||
    (existsSync(macChrome) ? macChrome : undefined)
  );
}

async function installAsRoot(name: string) {
  if (process.getuid?.() !== 0 || !findProgram('apt-get')) return;
  await withLock(join(cacheRoot, 'apt'), async () => {
    console.error(`Installing ${name} with apt`);
    const env = { DEBIAN_FRONTEND: 'noninteractive' };
    await run('apt-get', ['update', '-qq']);
    await run('apt-get', ['install', '-qq', '--no-install-recommends', name], { env });
  });
}

/** The path of Firefox, which root installs with apt if it is missing. */
export async function firefoxBinary(): Promise<string> {
  const find = () => findProgram('firefox-esr', 'firefox');
  if (!find()) await installAsRoot('firefox-esr');
  const path = find();
  if (path) return path;
  throw new ScriptError(
    'The slow tests need Firefox on PATH (on Debian: sudo apt-get install firefox-esr).',
  );
}

/** The path of Chromium, which root installs with apt if it is missing. */
export async function chromiumBinary(): Promise<string> {
  if (!findChromium()) await installAsRoot('chromium');
  const path = findChromium();
  if (path) return path;
  throw new ScriptError(
    'The browser tests and the benchmark need Chromium. Install it (on Debian: ' +
      'sudo apt-get install chromium), or set SISKIN_CHROMIUM to the path of Chromium or Chrome.',
  );
}

export async function launchChromium(args: string[] = []): Promise<Browser> {
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath: await chromiumBinary(),
    args: ['--disable-gpu', '--disable-quic', ...args],
  });
}
