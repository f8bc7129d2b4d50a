import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, CDPSession, Page } from 'playwright-core';
import { withChromium } from '../scripts/toolchain/chromium.ts';
import type { Contender } from './contenders.ts';
import type { Runner, Task } from './page/runner.ts';
import { type Files, startServer } from './server.ts';
import { median } from './statistics.ts';

/** A contender with its model loaded, in a page and a process of its own. */
export class Entrant {
  constructor(
    readonly contender: Contender,
    private readonly page: Page,
  ) {}

  async call<Method extends keyof Runner>(method: Method, ...args: Parameters<Runner[Method]>) {
    const { inWorker, label } = this.contender;
    const result = await this.page
      .evaluate(({ inWorker, ...call }) => callRunner(call, inWorker), { method, args, inWorker })
      .catch((error: Error) => {
        throw new Error(`${label}: ${error.message.replace(/^page.evaluate: (Error: )*/, '')}`);
      });
    return result as Awaited<ReturnType<Runner[Method]>>;
  }

  close() {
    return this.page.close();
  }
}

export interface Schedule {
  warmUpMs: number;
  rounds: number;
  turnMs: number;
}

/** The browser in which entrants take turns. */
export class Stage {
  constructor(
    private readonly browser: Browser,
    private readonly devtools: CDPSession,
    private readonly pageUrl: string,
    private readonly schedule: Schedule,
  ) {}

  get version() {
    return this.browser.version();
  }

  /** One core's GFLOP/s at best. */
  async limit(): Promise<number> {
    const page = await this.browser.newPage();
    await page.goto(this.pageUrl);
    return page.evaluate(() => callRunner({ method: 'limit', args: [] }, true)) as Promise<number>;
  }

  /** Loads the model and runs it until V8 has optimized what is hot. */
  async enter(contender: Contender, task: Task): Promise<Entrant> {
    const page = await this.browser.newPage();
    await page.goto(this.pageUrl);
    const entrant = new Entrant(contender, page);
    await entrant.call('open', task, contender.settings);
    await entrant.call('warmUp', this.schedule.warmUpMs);
    return entrant;
  }

  /** Each entrant's median milliseconds. They take turns, so a machine's drift hits all alike. */
  async race(entrants: Entrant[], rounds = this.schedule.rounds): Promise<Map<Entrant, number>> {
    const laps = entrants.map((entrant) => ({ entrant, times: [] as number[][] }));
    for (let round = 0; round < rounds; round++) {
      for (const { entrant, times } of laps) {
        await this.waitUntilIdle();
        times.push(await entrant.call('time', this.schedule.turnMs));
      }
      laps.reverse();
    }
    return new Map(laps.map(({ entrant, times }) => [entrant, median(times.flat())]));
  }

  async clear() {
    for (const context of this.browser.contexts()) await context.close();
  }

  private async cpuMs(): Promise<number> {
    const { processInfo } = await this.devtools.send('SystemInfo.getProcessInfo');
    return 1000 * processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
  }

  /** Threads spin for a while after a run, and V8 compiles in the background. */
  private async waitUntilIdle() {
    const pollMs = 40;
    for (let poll = 0; poll < 100; poll++) {
      const before = await this.cpuMs();
      await sleep(pollMs);
      if ((await this.cpuMs()) - before < pollMs / 3) return;
    }
    throw new Error('The browser stays busy between turns, which would distort the times.');
  }
}

/** Serves `files` to a browser that lasts as long as `use` does. */
export async function withStage<T>(
  files: Files,
  schedule: Schedule,
  use: (stage: Stage) => Promise<T>,
): Promise<T> {
  const server = await startServer(files);
  try {
    return await withChromium(async (browser) => {
      const devtools = await browser.newBrowserCDPSession();
      return await use(new Stage(browser, devtools, server.pageUrl, schedule));
    });
  } finally {
    server.close();
  }
}
