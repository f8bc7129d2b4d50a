import { type Connection, disposed, type Host } from '../client/connection.ts';
import type { BoxedTensor } from '../engine/boxes.ts';
import { buffersToTransfer, copyInputs, invalidInput } from '../engine/index.ts';
import type {
  Ports,
  ResetRequest,
  RunRequest,
  StateRequest,
  TensorInfo,
} from '../engine/protocol.ts';
import { makeHandle } from './handle.ts';
import { checkOptions, RUN_OPTIONS, RUN_SYNC_OPTIONS } from './options.ts';
import { toProfile } from './profile.ts';
import { Signature } from './signature.ts';
import { ModelStream, readStreamOptions } from './stream.ts';
import type {
  Inputs,
  Model,
  Outputs,
  Profile,
  RunOptions,
  RunSyncOptions,
  Stream,
  StreamOptions,
} from './types.ts';

export interface Loaded {
  connection: Connection;
  id: number;
  ports: Ports;
  threads: number;
  host: Host;
  /** Frees the model in the engine, and gives up its share of the engine. */
  free(): void;
  /** For the runs of a stream. */
  stream?: { of: LoadedModel; carry: [number, number][] };
}

const dropped = new FinalizationRegistry((free: () => void) => free());

// A closure made inside `stream` would keep the stream alive.
function freeingStream(connection: Connection, id: number, open: Set<() => void>) {
  const free = () => {
    if (open.delete(free)) connection.dispose(id);
  };
  open.add(free);
  return free;
}

export class LoadedModel implements Model {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly worker: boolean;
  readonly threads: number;
  readonly #signature: Signature;
  #loaded: Loaded | undefined;
  /** What frees each of its streams. */
  readonly #streams = new Set<() => void>();
  /** The last run's copies of its inputs. Left in the worker, they would pile up uncollected. */
  readonly #spares: ArrayBuffer[] = [];
  declare [Symbol.dispose]: () => void;

  constructor(loaded: Loaded) {
    const { connection, ports, threads, free } = loaded;
    // These are the caller's to change.
    this.inputs = ports.inputs.map((port) => ({ ...port }));
    this.outputs = ports.outputs.map((port) => ({ ...port }));
    this.worker = !connection.service;
    this.threads = threads;
    this.#signature = new Signature(ports, loaded.stream?.carry);
    this.#loaded = loaded;
    dropped.register(this, free, this);
  }

  async run(inputs: Inputs, options?: RunOptions): Promise<Outputs> {
    checkOptions(options, RUN_OPTIONS);
    const request = this.#request('run', inputs, options?.outputs);
    const results = await this.#call(request, options?.signal);
    return this.#signature.nameOutputs(results, request.outputs);
  }

  runSync(inputs: Inputs, options?: RunSyncOptions): Outputs {
    checkOptions(options, RUN_SYNC_OPTIONS);
    const {
      connection: { service },
      host,
    } = this.#live();
    if (!service) throw invalidInput('runSync needs a model that was loaded with worker: false.');
    const request = this.#request('run', inputs, options?.outputs);
    const into = options?.into && this.#signature.readInto(options.into, request.outputs);
    return this.#signature.nameOutputs(
      service.runSync(request, into, (question) => host(question, false) as BoxedTensor[]),
      request.outputs,
    );
  }

  async profile(inputs: Inputs, options?: RunOptions): Promise<Profile> {
    checkOptions(options, RUN_OPTIONS);
    const request = this.#request('profile', inputs, options?.outputs);
    return toProfile(await this.#call(request, options?.signal));
  }

  stream(options?: StreamOptions): Stream {
    const { id: of, ...loaded } = this.#live();
    const { connection, ports } = loaded;
    const { carry, ...settings } = readStreamOptions(ports, options);
    const id = connection.newId();
    const free = freeingStream(connection, id, this.#streams);
    const runner = new LoadedModel({ ...loaded, id, free, stream: { of: this, carry } });
    return new ModelStream(runner, settings, {
      reset: (state) => runner.#ask({ op: 'reset', model: id, of, carry, state }),
      state: (held) => runner.#ask({ op: 'state', model: id, held }),
    });
  }

  #ask<Request extends ResetRequest | StateRequest>(request: Request) {
    return this.#live().connection.call(request, { owner: this });
  }

  dispose(): void {
    dropped.unregister(this);
    for (const free of this.#streams) free();
    this.#loaded?.free();
    this.#loaded = undefined;
    this.#spares.length = 0;
  }

  #live(): Loaded {
    if (!this.#loaded) throw disposed();
    if (this.#loaded.stream) this.#loaded.stream.of.#live();
    if (this.#loaded.connection.failure) throw this.#loaded.connection.failure;
    return this.#loaded;
  }

  #request<Op extends RunRequest['op']>(op: Op, given: Inputs, names?: readonly string[]) {
    const { id, threads } = this.#live();
    const inputs = this.#signature.readInputs(given);
    const outputs = this.#signature.pickOutputs(names);
    return { op, model: id, inputs, outputs, threads };
  }

  #call<Request extends RunRequest>(request: Request, signal: AbortSignal | undefined) {
    const spares = this.#spares;
    let transfer: ArrayBuffer[] | undefined;
    if (this.worker) {
      request.inputs = copyInputs(request.inputs, this.#signature.ports.inputs, spares);
      transfer = buffersToTransfer(request.inputs);
    }
    const { connection, stream, host } = this.#live();
    return connection.call(request, {
      signal,
      transfer,
      spares,
      host,
      owner: this,
      stateful: !!stream,
    });
  }
}

makeHandle(LoadedModel, 'SiskinModel');
