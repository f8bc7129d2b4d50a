import createBindings from 'emscripten-glue';
import { asSiskinError } from './errors.ts';
import { Instance } from './instance.ts';
import type { Spawn } from './pool.ts';
import type { Endpoint, Reply } from './protocol.ts';
import { Service } from './service.ts';

/** A worker's first message makes it either an engine or a thread of an engine's pool. */
export function serve(port: Endpoint, spawn: Spawn): void {
  port.onmessage = (event) => {
    if (event.data.engine) serveEngine(port, spawn, event.data.engine);
    else servePoolThread(port, event);
  };
  // Both kinds of owner take an uncaught error as the worker's end.
  port.onmessageerror = () => {
    throw new Error('a message to it was lost');
  };
  port.postMessage('listening');
}

async function serveEngine(port: Endpoint, spawn: Spawn, module: WebAssembly.Module) {
  const reply = (message: Reply, transfer?: ArrayBuffer[]) => port.postMessage(message, transfer);
  const early: MessageEvent[] = [];
  port.onmessage = (event) => early.push(event);
  try {
    const service = new Service(await Instance.start(module), { reply, spawn, local: false });
    port.onmessage = ({ data }) => service.handle(data);
    for (const event of early.splice(0)) port.onmessage(event);
  } catch (cause) {
    const { code, message } = asSiskinError(cause, 'ENGINE_FAILED', 'the engine could not start');
    reply({ id: 0, code, message });
  }
}

function servePoolThread(port: Endpoint, first: MessageEvent): void {
  // Emscripten takes the port over at once.
  createBindings({ poolPort: port });
  port.onmessage?.(first);
}
