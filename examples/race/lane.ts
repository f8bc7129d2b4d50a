// One engine in a worker of its own. The benchmark's runner loads and times it there.
import type { Runner, Settings } from '../../bench/page/runner.ts';

export const engines = {
  siskin: { engine: 'siskin', worker: false, plainSimd: false },
  'onnxruntime-web': { engine: 'onnxruntime', bundle: 'ort.wasm.min.mjs', level: 'all' },
  'LiteRT.js': { engine: 'litert', threadedBuild: crossOriginIsolated },
} satisfies Record<string, Settings>;

export type Lane = ReturnType<typeof openLane>;

/** The worker ends with `signal`. */
export function openLane(name: keyof typeof engines, signal: AbortSignal) {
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
