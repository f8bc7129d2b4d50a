import { type MessagePort, type TransferListItem, Worker } from 'node:worker_threads';
import { whenListening } from '../engine/index.ts';
import type { Endpoint, WorkerHandle } from '../engine/protocol.ts';

/** Gives Node's end of a channel the shape of a browser's. */
export function asEndpoint(port: MessagePort | Worker): Endpoint {
  const endpoint: Endpoint = {
    postMessage: (message, transfer) => port.postMessage(message, transfer as TransferListItem[]),
    onmessage: null,
  };
  port.on('message', (data) => endpoint.onmessage?.({ data } as MessageEvent));
  port.on('messageerror', (data) => endpoint.onmessageerror?.({ data } as MessageEvent));
  return endpoint;
}

export async function spawn(): Promise<WorkerHandle> {
  // The program's own flags, such as --input-type or a loader, are not meant for this file.
  const worker = new Worker(new URL('./node-worker.js', import.meta.url), { execArgv: [] });
  const handle: WorkerHandle = Object.assign(asEndpoint(worker), {
    onerror: null,
    terminate() {
      handle.onerror = null;
      worker.terminate();
    },
    keepAlive: (alive: boolean) => (alive ? worker.ref() : worker.unref()),
  });
  const fail = (message: string) =>
    handle.onerror?.({ message, preventDefault() {} } as ErrorEvent);
  worker.on('error', (error) => fail(error?.message));
  worker.on('exit', (code) => fail(`it exited with code ${code}`));
  return whenListening(handle);
}
