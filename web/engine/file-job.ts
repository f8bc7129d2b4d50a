import type { BoxedTensor, Question } from './boxes.ts';
import type { Instance } from './instance.ts';
import type { OpenRequest, Results } from './protocol.ts';
import type { Lane } from './scheduler.ts';

/** A conversion or an inspection in the engine's memory. */
export class FileJob {
  readonly lane: Lane = [];
  readonly #instance: Instance;
  #kind: 'Converter' | 'Inspector' = 'Converter';
  #handle = 0;

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  /** Works for about `ms`, and gives the result once it is complete. */
  load(request: OpenRequest, ms: number): Results['convert' | 'inspect'] | undefined {
    const instance = this.#instance;
    if (request.op === 'inspect') this.#kind = 'Inspector';
    this.#handle ||= instance.check(instance.bindings[`create${this.#kind}`](request));
    const into: { result?: Results['convert' | 'inspect'] } = {};
    instance.check(instance.bindings[`advance${this.#kind}`](this.#handle, ms, into));
    return into.result;
  }

  question(): Question | undefined {
    return this.#instance.question(this.#handle, this.#kind);
  }

  answer(_run: number, tensors: BoxedTensor[]): void {
    this.#instance.answer(this.#handle, this.#kind, tensors);
  }

  free(): void {
    this.lane.length = 0;
    this.#instance.bindings[`destroy${this.#kind}`](this.#handle);
  }
}
