// The time of `fromImage` for a video frame, in Chromium.
import { runScript } from '../scripts/command.ts';
import { buildPackage } from '../scripts/package.ts';
import { withChromium } from '../scripts/toolchain/chromium.ts';
import { startServer } from './server.ts';
import { median } from './statistics.ts';

/** Runs in the page, and gives the milliseconds per call of each batch. */
async function timeFrames(): Promise<number[]> {
  const entry = '/siskin/image.js';
  const { fromImage }: typeof import('siskin/image') = await import(entry);
  const frame = new ImageData(640, 480);
  frame.data.set(frame.data.map((_, i) => (i * 31) % 251));
  return Array.from({ length: 15 }, () => {
    const start = performance.now();
    for (let call = 0; call < 50; call++)
      fromImage(frame, { width: 256, height: 256, mean: 0.5, std: 0.25 });
    return (performance.now() - start) / 50;
  });
}

await runScript(async () => {
  if (!process.argv.includes('--no-build')) await buildPackage();
  const server = await startServer({});
  try {
    await withChromium(async (browser) => {
      const page = await browser.newPage();
      await page.goto(server.pageUrl);
      // The browser's own start would compete for the cores.
      await page.waitForTimeout(1500);
      console.log(
        `640×480 to 256×256 float32: ${median(await page.evaluate(timeFrames)).toFixed(2)} ms`,
      );
    });
  } finally {
    server.close();
  }
});
