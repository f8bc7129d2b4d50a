// Models that ask for the same WebAssembly and the same kind of thread share one engine.
import { asSiskinError, Instance } from '../engine/index.ts';
import { compile } from './compile.ts';
import { Connection, disposed } from './connection.ts';
import type { Platform } from './platform.ts';

/** A compiled engine, the location of one, or undefined for the package's own. */
export type Wasm = WebAssembly.Module | string | undefined;

/** One model's share in an engine. */
export interface Lease {
  connection: Promise<Connection>;
  release(): void;
}

interface SharedEngine {
  starting: Promise<Connection>;
  started?: Connection;
  failedToStart?: true;
  leases: number;
  idleTimer?: ReturnType<typeof setTimeout>;
}

// WebAssembly's memory never shrinks, so an engine without models ends, to give it back.
const IDLE_MS = 5000;

const inWorkers = new Map<Wasm, SharedEngine>();
const onThisThread = new Map<Wasm, SharedEngine>();

async function connect(platform: Platform, wasm: Wasm, inWorker: boolean): Promise<Connection> {
  const compiling = typeof wasm === 'object' ? wasm : compile(platform, wasm);
  const spawning = inWorker ? platform.spawn().catch(() => undefined) : undefined;
  try {
    const module = await compiling;
    const worker = await spawning;
    if (!worker) return Connection.onThisThread(await Instance.start(module), platform.spawn);
    worker.keepAlive?.(false);
    return Connection.toWorker(worker, module);
  } catch (cause) {
    spawning?.then((worker) => worker?.terminate());
    throw asSiskinError(cause, 'ENGINE_FAILED', 'the engine could not start');
  }
}

function start(platform: Platform, wasm: Wasm, inWorker: boolean): SharedEngine {
  const engine: SharedEngine = { starting: connect(platform, wasm, inWorker), leases: 0 };
  engine.starting.then(
    (connection) => {
      engine.started = connection;
    },
    () => {
      engine.failedToStart = true;
    },
  );
  return engine;
}

export function leaseEngine(platform: Platform, wasm: Wasm, inWorker: boolean): Lease {
  const engines = inWorker ? inWorkers : onThisThread;
  const known = engines.get(wasm);
  const usable = known && !known.failedToStart && !known.started?.failure;
  const engine = usable ? known : start(platform, wasm, inWorker);
  engines.set(wasm, engine);
  engine.leases++;
  // An AudioWorklet has no timers.
  globalThis.clearTimeout?.(engine.idleTimer);

  const end = () => {
    if (engines.get(wasm) === engine) engines.delete(wasm);
    engine.starting.then((connection) => connection.close(disposed())).catch(() => {});
  };
  const release = () => {
    if (--engine.leases > 0) return;
    engine.idleTimer = globalThis.setTimeout?.(end, IDLE_MS);
    engine.idleTimer?.unref?.();
  };
  return { connection: engine.starting, release };
}
