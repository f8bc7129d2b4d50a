import { existsSync } from 'node:fs';
import type { Browser } from 'playwright-core';
import { findProgram, ScriptError } from '../command.ts';
import { installAsRoot } from './apt.ts';

const macChrome = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

function findChromium(): string | undefined {
  return (
    process.env.SISKIN_CHROMIUM ||
    findProgram('chromium', 'chromium-browser', 'google-chrome') ||
    (existsSync(macChrome) ? macChrome : undefined)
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

/** A fresh browser, which lasts as long as `use` does. */
export async function withChromium<T>(use: (browser: Browser) => Promise<T>): Promise<T> {
  const browser = await launchChromium();
  try {
    return await use(browser);
  } finally {
    await browser.close();
  }
}
