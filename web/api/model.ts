import { type Connection, disposed } from '../client/connection.ts';
import { buffersToTransfer, copyInputs, invalidInput } from '../engine/index.ts';
import type { Ports, RunRequest, TensorInfo } from '../engine/protocol.ts';
import { checkOptions, RUN_OPTIONS, RUN_SYNC_OPTIONS } from './options.ts';
import { toProfile } from './profile.ts';
import { Signature } from './signature.ts';
import type { Inputs, Model, Outputs, Profile, RunOptions, RunSyncOptions } from './types.ts';

export interface Loaded {
  connection: Connection;
  id: number;
  ports: Ports;
  threads: number;
  /** Frees the model in the engine, and gives up its share of the engine. */
  free(): void;
}

const dropped = new FinalizationRegistry((free: () => void) => free());

// Compilers lower `using` to the registered symbol where the built-in one is missing.
const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for('Symbol.dispose');

export class LoadedModel implements Model {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly worker: boolean;
  readonly threads: number;
  readonly #signature: Signature;
  #loaded: Loaded | undefined;
  declare [Symbol.dispose]: () => void;

  constructor(loaded: Loaded) {
    const { connection, ports, threads, free } = loaded;
    // These are the caller's to change.
    this.inputs = ports.inputs.map((port) => ({ ...port }));
    this.outputs = ports.outputs.map((port) => ({ ...port }));
    this.worker = !connection.service;
    this.threads = threads;
    this.#signature = new Signature(ports);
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
    const { service } = this.#live().connection;
    if (!service) throw invalidInput('runSync needs a model that was loaded with worker: false.');
    const request = this.#request('run', inputs, options?.outputs);
    const into = options?.into && this.#signature.readInto(options.into, request.outputs);
    return this.#signature.nameOutputs(service.runSync(request, into), request.outputs);
  }

  async profile(inputs: Inputs, options?: RunOptions): Promise<Profile> {
    checkOptions(options, RUN_OPTIONS);
    const request = this.#request('profile', inputs, options?.outputs);
    return toProfile(await this.#call(request, options?.signal));
  }

  dispose(): void {
    dropped.unregister(this);
    this.#loaded?.free();
    this.#loaded = undefined;
  }

  #live(): Loaded {
    if (!this.#loaded) throw disposed();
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
    let transfer: ArrayBuffer[] | undefined;
    if (this.worker) {
      request.inputs = copyInputs(request.inputs, this.#signature.ports.inputs);
      transfer = buffersToTransfer(request.inputs);
    }
    return this.#live().connection.call(request, { signal, transfer, owner: this });
  }
}

LoadedModel.prototype[DISPOSE] = LoadedModel.prototype.dispose;
// Vue wraps untagged objects in proxies, through which private fields cannot be reached.
Object.defineProperty(LoadedModel.prototype, Symbol.toStringTag, { value: 'SiskinModel' });
