import type { Instance } from './instance.ts';
import type { WorkerHandle } from './protocol.ts';

/** Starts a copy of the worker file, and promises it once it listens. */
export type Spawn = () => Promise<WorkerHandle>;

/** Every worker speaks first, which tells a worker that runs from one that failed to start. */
export const whenListening = (worker: WorkerHandle) =>
  new Promise<WorkerHandle>((resolve, reject) => {
    worker.onmessage = () => resolve(worker);
    worker.onerror = (event) => {
      event.preventDefault();
      worker.terminate();
      reject(event);
    };
  });

/** The workers behind the engine's pool of threads. It starts them on demand and only grows. */
export class Pool {
  readonly #instance: Instance;
  readonly #spawn: Spawn;
  readonly #onCrash: (cause: unknown) => void;
  readonly #workers: WorkerHandle[] = [];
  #strength = Promise.resolve(1);
  #isStopped = false;

  constructor(instance: Instance, spawn: Spawn, onCrash: (cause: unknown) => void) {
    this.#instance = instance;
    this.#spawn = spawn;
    this.#onCrash = onCrash;
  }

  /** Promises the number of threads, the engine's own included: fewer where some cannot start. */
  grow(threads: number): Promise<number> {
    const grown = this.#strength.then(async (strength) => {
      if (threads <= strength) return strength;
      const missing = threads - 1 - this.#workers.length;
      // The engine blocks while it makes its threads, and no worker could start up then.
      await Promise.allSettled(Array.from({ length: missing }, () => this.#add()));
      if (this.#isStopped) {
        // Resizing would wait for the threads that are gone.
        this.stop();
        return 1;
      }
      const started = this.#workers.length + 1;
      this.#instance.check(this.#instance.bindings.resizeThreadPool(started));
      return started;
    });
    this.#strength = grown.catch(() => 1);
    return grown;
  }

  stop(): void {
    this.#isStopped = true;
    for (const worker of this.#workers) worker.terminate();
  }

  async #add(): Promise<void> {
    const { PThread } = this.#instance.bindings;
    const worker = await this.#spawn();
    try {
      await new Promise((resolve, reject) => {
        PThread.loadWasmModuleToWorker(worker).then(resolve, reject);
        worker.onerror = reject;
      });
    } catch (error) {
      worker.terminate();
      throw error;
    }
    worker.onerror = (event) => {
      event.preventDefault();
      this.#onCrash(`a thread of its pool failed: ${event.message}`);
    };
    worker.keepAlive?.(false);
    PThread.unusedWorkers.push(worker);
    this.#workers.push(worker);
  }
}
