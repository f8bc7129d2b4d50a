// Shares one thread between models, in slices, and hands it back to the event loop in between so
// that aborts and other models' calls arrive.

import type { BoxedTensor } from './boxes.ts';

/** Work that can stop and resume. */
export interface Job {
  readonly id: number;
  /** Set while the job waits for its client. Its lane stands still until it is woken. */
  takeAnswer?: (tensors: BoxedTensor[]) => void;
  /** Called if the job cannot begin at once, so that it can copy what it has only borrowed. */
  postpone?(): void;
  /** Works for about this long, and returns whether the job is over. Never throws. */
  advance(ms: number): boolean;
}

/** One model's jobs, which are served in order. */
export type Lane = Job[];

const { setImmediate, MessageChannel } = globalThis;

// An AudioWorklet has no way to yield and no clock, so there a job runs to its end or to a question.
const SLICE_MS = typeof (setImmediate ?? MessageChannel) === 'function' ? 10 : Infinity;
const now = SLICE_MS === Infinity ? () => 0 : () => performance.now();

export class Scheduler {
  /** The lanes that have work, the longest waiting first. */
  readonly #waiting = new Set<Lane>();
  #msSinceYield = 0;
  #yielding = false;
  #channel: MessageChannel | undefined;

  submit(lane: Lane, job: Job): void {
    const atOnce = lane.length === 0 && this.#msSinceYield < SLICE_MS;
    if (!atOnce) job.postpone?.();
    lane.push(job);
    if (atOnce) this.#serve(lane);
    else this.#waiting.add(lane);
    this.#yieldIfNeeded();
  }

  wake(lane: Lane): void {
    this.#waiting.add(lane);
    this.#yieldIfNeeded();
  }

  #serve(lane: Lane): void {
    const job = lane[0];
    if (!job || job.takeAnswer) return;
    const start = now();
    const over = job.advance(SLICE_MS);
    this.#msSinceYield += over ? now() - start : SLICE_MS;
    if (over) lane.shift();
    if (lane.length > 0) this.#waiting.add(lane);
  }

  #yieldIfNeeded(): void {
    if (this.#yielding || (this.#waiting.size === 0 && this.#msSinceYield < SLICE_MS)) return;
    this.#yielding = true;
    // Unlike a timer, none of these is delayed or throttled.
    if (SLICE_MS === Infinity) {
      Promise.resolve().then(this.#resume);
    } else if (setImmediate) {
      setImmediate(this.#resume);
    } else {
      this.#channel ??= new MessageChannel();
      this.#channel.port1.onmessage = this.#resume;
      this.#channel.port2.postMessage(0);
    }
  }

  readonly #resume = (): void => {
    this.#yielding = false;
    this.#msSinceYield = 0;
    for (const lane of this.#waiting) {
      if (this.#msSinceYield >= SLICE_MS) break;
      this.#waiting.delete(lane);
      this.#serve(lane);
    }
    this.#yieldIfNeeded();
  };
}
