// Starts the demos' server as `npm run demo` does after building, and a browser to visit it.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, afterEach, expect } from '@jest/globals';
import { projectRoot } from '../../scripts/command.ts';
import { launchChromium } from '../../scripts/toolchain/chromium.ts';

export async function startServer(env = {}) {
  const server = spawn(process.execPath, [join(projectRoot, 'examples/serve.ts'), '--port=0'], {
    env: { ...process.env, ...env },
  });
  let log = '';
  server.stderr.on('data', (text) => (log += text));
  const address = await new Promise<string>((resolve, reject) => {
    server.stdout.on('data', (text) => {
      const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(text) ?? [];
      if (url) resolve(url);
    });
    server.on('exit', () => reject(new Error(`The server ended: ${log}`)));
  });
  return { address, log: () => log, stop: () => void server.kill() };
}

export async function startSite(browserFlags: string[] = []) {
  const [server, browser] = await Promise.all([startServer(), launchChromium(browserFlags)]);
  const problems = [];
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    expect(problems.splice(0)).toEqual([]);
  });
  afterAll(() => browser.close().finally(server.stop));

  /** Opens a page at a phone's width. An uncaught error or a request to another site fails the test. */
  return async (path: string, options = {}) => {
    const url = new URL(path, server.address);
    const page = await browser.newPage({ viewport: { width: 360, height: 740 }, ...options });
    page.setDefaultTimeout(100_000);
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== url.origin) problems.push(request.url());
    });
    await page.goto(url.href);
    return page;
  };
}

/** Waits for an element's text to match, and fails at once if the page shows an error instead. */
export async function textOnceItMatches(page, id: string, pattern: RegExp): Promise<string> {
  const wanted = page.locator(`#${id}`, { hasText: pattern });
  await wanted.or(page.locator('#error:not(:empty)')).first().waitFor();
  if (id !== 'error') expect(await page.textContent('#error')).toBe('');
  const text = await page.textContent(`#${id}`);
  expect(text).toMatch(pattern);
  return text;
}

export const rowsOf = (page, id: string): Promise<string[][]> =>
  // biome-ignore lint/performance/useDomNodeTextContent: it keeps the line breaks that a visitor sees
  page.$$eval(`#${id} tr`, (rows) => rows.map(({ cells }) => [...cells].map((c) => c.innerText)));

export async function expectToFitItsWidth(page) {
  const overflow = () => document.documentElement.scrollWidth - innerWidth;
  expect(await page.evaluate(overflow)).toBeLessThanOrEqual(0);
}

export const upload = (name: string, bytes: Uint8Array | string) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(bytes),
});
