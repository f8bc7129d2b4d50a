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
  const fail = (message: string) => {
    // Whoever takes the handle over later hears of it too.
    handle.postMessage = () => fail(message);
    handle.onerror?.({ message, preventDefault() {} } as ErrorEvent);
  };
  worker.on('error', (error) => fail(error?.message));
  worker.on('exit', (code) => fail(`it exited with code ${code}`));
  // Any code may end a worker, and an engine on this thread might wait for it before 'exit' comes.
  worker.terminate = () => {
    fail('it was terminated');
    return Worker.prototype.terminate.call(worker);
  };
  return whenListening(handle);
}
