import { SiskinError } from '../engine/index.ts';

export const aborted = (signal: AbortSignal) =>
  new SiskinError('ABORTED', 'the call was aborted.', { cause: signal.reason });

/** Settles as the promise does, or rejects with `ABORTED` as soon as the signal fires. */
export function orAbort<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = () => reject(aborted(signal));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).then(() => signal.removeEventListener('abort', abort));
  });
}
