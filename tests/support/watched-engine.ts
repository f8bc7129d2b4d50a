// An engine on this thread whose allocator can be read, and made to fail.
import { compileEngine, load } from 'siskin';
import { addModel } from '../api/models.ts';

interface Heap {
  allocatedBytes(): number;
  /** Refuses `count` allocations after the next `after`, and gives how many were still due. */
  refuseAllocations(after: number, count: number): number;
}

interface Settings {
  location?: URL;
  /** Where its memory ends. */
  mostBytes?: number;
}

/** Models that are loaded with its `options` share it with no others. */
export async function watchedEngine({ location, mostBytes = 2 ** 32 }: Settings = {}) {
  const { Instance } = await import(new URL('../../dist/siskin-worker.js', import.meta.url).href);
  const wasm = structuredClone(await compileEngine(location));
  const options = { wasm, worker: false, threads: 1 };
  const { start } = Instance;
  const { Memory } = WebAssembly;
  const seen = {} as { heap: Heap; memory: WebAssembly.Memory };
  Instance.start = async (module: WebAssembly.Module) => {
    const instance = await start(module);
    seen.heap = instance.bindings;
    return instance;
  };
  WebAssembly.Memory = new Proxy(Memory, {
    construct(_, [limits]) {
      seen.memory = new Memory({ ...limits, maximum: mostBytes / 2 ** 16 });
      return seen.memory;
    },
  });
  try {
    // An engine without a model would end.
    const resident = await load(addModel, options);
    return { ...seen, options, resident };
  } finally {
    Instance.start = start;
    WebAssembly.Memory = Memory;
  }
}

export type WatchedEngine = Awaited<ReturnType<typeof watchedEngine>>;
