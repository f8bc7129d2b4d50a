import type { BoxedTensor, Question } from '../engine/boxes.ts';
import { asSiskinError, type Instance, Service, SiskinError } from '../engine/index.ts';
import type { Spawn } from '../engine/pool.ts';
import type { Message, Reply, Request, Results, WorkerHandle } from '../engine/protocol.ts';
import { aborted } from './abort.ts';

/** Gives a promise only where the caller can wait. */
export type Host = (question: Question, canWait: boolean) => BoxedTensor[] | Promise<BoxedTensor[]>;

interface CallOptions {
  host?: Host;
  signal?: AbortSignal;
  transfer?: ArrayBuffer[];
  /** Is refilled with the buffers of `transfer` that the worker sends back. */
  spares?: ArrayBuffer[];
  /** Kept from the garbage collector, which would free its model, until the call settles. */
  owner?: object;
  /** The call changes a state, so only the engine can tell whether an abort came in time. */
  stateful?: boolean;
}

interface PendingCall extends CallOptions {
  model: number;
  resolve(result: unknown): void;
  reject(error: SiskinError): void;
  abort: (() => void) | undefined;
}

export const disposed = () => new SiskinError('DISPOSED', 'the model was disposed of.');

/** The client's side of the protocol, with an engine in a worker or on this thread. */
export class Connection {
  /** The engine, where it is on this thread. */
  service: Service | undefined;
  /** Set once the engine is gone. */
  failure: SiskinError | undefined;
  #worker: WorkerHandle | undefined;
  readonly #pending = new Map<number, PendingCall>();
  #lastId = 0;

  static toWorker(worker: WorkerHandle, engine: WebAssembly.Module): Connection {
    const connection = new Connection();
    connection.#worker = worker;
    worker.onmessage = ({ data }) => connection.#receive(data);
    worker.onerror = (event) => {
      event.preventDefault();
      connection.close(asSiskinError(event, 'ENGINE_FAILED', 'the worker died'));
    };
    // There is no telling which call it was for.
    worker.onmessageerror = () =>
      connection.close(new SiskinError('ENGINE_FAILED', 'a message from the worker was lost.'));
    worker.postMessage({ engine });
    return connection;
  }

  static onThisThread(instance: Instance, spawn: Spawn): Connection {
    const connection = new Connection();
    const reply = (message: Reply) => connection.#receive(message);
    connection.service = new Service(instance, { reply, spawn, local: true });
    return connection;
  }

  newId(): number {
    return ++this.#lastId;
  }

  call<R extends Request>(request: R, options: CallOptions): Promise<Results[R['op']]> {
    const { signal, transfer, owner, stateful, host, spares } = options;
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      if (signal?.aborted) throw aborted(signal);
      const id = this.newId();
      const { model } = request;
      const abort =
        signal &&
        (() => {
          if (!stateful) this.#take(id)?.reject(aborted(signal));
          this.#send({ id, request: { op: 'cancel', model } });
        });
      if (abort) signal.addEventListener('abort', abort);
      if (this.#pending.size === 0) this.#worker?.keepAlive?.(true);
      this.#pending.set(id, {
        model,
        resolve,
        reject,
        signal,
        abort,
        owner,
        host,
        spares,
      } as PendingCall);
      this.#send({ id, request }, transfer);
    });
  }

  dispose(model: number): void {
    for (const [id, call] of this.#pending) {
      if (call.model === model) this.#take(id)?.reject(disposed());
    }
    this.#send({ id: 0, request: { op: 'dispose', model } });
  }

  /** Ends the engine. Every call, pending or later, gets this error. */
  close(failure: SiskinError): void {
    this.failure ??= failure;
    for (const id of this.#pending.keys()) this.#take(id)?.reject(failure);
    this.service?.stop();
    this.#worker?.terminate();
  }

  #send(message: Message, transfer?: ArrayBuffer[]): void {
    if (this.failure) return;
    try {
      this.service?.handle(message);
      this.#worker?.postMessage(message, transfer);
    } catch (cause) {
      const error = asSiskinError(cause, 'OUT_OF_MEMORY', 'could not send a call to the worker');
      this.#take(message.id)?.reject(error);
    }
  }

  #receive(reply: Reply): void {
    if ('result' in reply) {
      const call = this.#take(reply.id);
      if (reply.spent) call?.spares?.splice(0, Infinity, ...reply.spent);
      call?.resolve(reply.result);
    } else if ('question' in reply) {
      this.#answer(reply.id, reply.question);
    } else if (reply.code === 'ENGINE_FAILED') {
      this.close(new SiskinError(reply.code, reply.message));
    } else if (reply.code === 'ABORTED') {
      const call = this.#take(reply.id);
      call?.reject(aborted(call.signal as AbortSignal));
    } else {
      this.#take(reply.id)?.reject(new SiskinError(reply.code, reply.message));
    }
  }

  async #answer(id: number, question: Question): Promise<void> {
    // An engine on this thread is still in the middle of its job.
    await 0;
    const { model, host } = this.#pending.get(id) ?? {};
    if (model === undefined) return;
    try {
      const tensors = await (host as Host)(question, true);
      this.#send({ id, request: { op: 'answer', model, tensors } });
    } catch (error) {
      this.#take(id)?.reject(asSiskinError(error, 'RUN_FAILED', 'a custom operator failed'));
      this.#send({ id, request: { op: 'cancel', model } });
    }
  }

  #take(id: number): PendingCall | undefined {
    const call = this.#pending.get(id);
    this.#pending.delete(id);
    if (call?.abort) call.signal?.removeEventListener('abort', call.abort);
    if (this.#pending.size === 0) this.#worker?.keepAlive?.(false);
    return call;
  }
}
