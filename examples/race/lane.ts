// One engine in a worker of its own. The benchmark's runner loads and times it there.
import type { Runner, Settings } from '../../bench/page/runner.ts';

type Engine = 'siskin' | 'onnxruntime-web' | 'LiteRT.js';

export function settingsOf(name: Engine, threads: number, signature?: string): Settings {
  if (name === 'siskin') return { engine: 'siskin', worker: false, plainSimd: false, signature };
  if (name === 'LiteRT.js') return { engine: 'litert', threadedBuild: threads > 1 };
  return { engine: 'onnxruntime', bundle: 'ort.wasm.min.mjs', level: 'all' };
}

export type Lane = ReturnType<typeof openLane>;

/** The worker ends with `signal`. */
export function openLane(name: Engine, signal: AbortSignal) {
  const worker = new Worker(new URL('./worker.ts', import.meta.url));
  signal.addEventListener('abort', () => worker.terminate());

  const call = <Method extends keyof Runner>(method: Method, ...args: Parameters<Runner[Method]>) =>
    new Promise<Awaited<ReturnType<Runner[Method]>>>((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      const fail = (reason: string) => reject(new Error(`${name} failed: ${reason}`));
      worker.onmessage = ({ data }) => ('error' in data ? fail(data.error) : resolve(data.result));
      worker.onerror = ({ message }) => fail(message ?? 'its worker did not start.');
      worker.postMessage({ method, args });
    });

  return { name, call, times: [] as number[] };
}
