import type { BoxedTensor, Question } from './boxes.ts';
import type { Elements } from './dtypes.ts';
import { asSiskinError, invalidInput, SiskinError } from './errors.ts';
import { FileJob } from './file-job.ts';
import type { Instance } from './instance.ts';
import { Pool, type Spawn } from './pool.ts';
import type {
  FileRequest,
  Message,
  RawOutput,
  Reply,
  ResetRequest,
  RunRequest,
  StateRequest,
} from './protocol.ts';
import { ResidentModel } from './resident-model.ts';
import { type Job, type Lane, Scheduler } from './scheduler.ts';
import { buffersOf, RequestFiles } from './stored-file.ts';
import { answerAboutText } from './text.ts';
import { buffersToTransfer, copyInputs, spentBuffers } from './transfer.ts';

export interface ServiceHost {
  reply(reply: Reply, transfer?: ArrayBuffer[]): void;
  spawn: Spawn;
  /** Whether the client is on this thread, so that a request's arrays are still the caller's. */
  local: boolean;
}

/** The engine's side of the protocol, the same in a worker and on the calling thread. */
export class Service {
  readonly #instance: Instance;
  readonly #host: ServiceHost;
  readonly #pool: Pool;
  readonly #scheduler = new Scheduler();
  readonly #models = new Map<number, ResidentModel | FileJob>();
  /** The files of the models that are loading. */
  readonly #files = new Map<number, RequestFiles>();
  /** The models whose `runSync` is inside a custom operator. */
  readonly #inHost = new Set<number>();

  constructor(instance: Instance, host: ServiceHost) {
    this.#instance = instance;
    this.#host = host;
    this.#pool = new Pool(instance, host.spawn, (cause) => this.#report(0, cause));
  }

  handle({ id, request }: Message): void {
    try {
      const model = this.#models.get(request.model);
      if (request.op === 'threads') {
        this.#pool.grow(request.count).then(
          (result) => this.#host.reply({ id, result }),
          (cause) => this.#report(id, cause),
        );
      } else if ('file' in request) {
        this.#load(id, request);
      } else if (request.op === 'reset' || request.op === 'state') {
        this.#serveStream(id, request);
      } else if (!model) {
        // The model was disposed of before its load began, or went down with the engine.
      } else if ('inputs' in request) {
        this.#run(id, model as ResidentModel, request);
      } else if (request.op === 'cancel' || request.op === 'answer') {
        const at = model.lane.findIndex((job) => job.id === id);
        if (at < 0) return;
        const [job] = model.lane.splice(at, 1) as [Job];
        this.#scheduler.wake(model.lane);
        if (request.op === 'answer') {
          // If the answer is refused, the job stays out.
          job.takeAnswer?.(request.tensors);
          model.lane.unshift({ ...job, takeAnswer: undefined });
        } else {
          this.#host.reply({ id, code: 'ABORTED', message: 'the call was aborted.' });
        }
      } else {
        this.#models.delete(request.model);
        model.free();
        this.#freeFiles(request.model);
      }
    } catch (cause) {
      this.#report(id, cause);
    }
  }

  runSync(
    request: RunRequest,
    into: Elements[] | undefined,
    host: (question: Question) => BoxedTensor[],
  ): RawOutput[] {
    this.#refuseReentry(request);
    try {
      const model = this.#models.get(request.model) as ResidentModel;
      const run = model.start(request, model.lane.length > 0 ? 1 : 0);
      while (!model.advance(run, Infinity)) {
        const question = model.question(run) as Question;
        const answer =
          answerAboutText(question) ?? this.#askNow(request.model, () => host(question));
        model.answer(run, answer);
      }
      return model.results(run, request.outputs, into);
    } catch (cause) {
      throw this.#report(0, cause);
    }
  }

  #refuseReentry({ model }: { model: number }): void {
    if (this.#inHost.has(model)) throw invalidInput('a custom operator cannot run its own model.');
  }

  /** The caller's code may do anything to the model whose run it has interrupted. */
  #askNow(model: number, ask: () => BoxedTensor[]): BoxedTensor[] {
    this.#inHost.add(model);
    try {
      const answer = ask();
      if (this.#models.has(model)) return answer;
      throw new SiskinError('DISPOSED', 'the model was disposed of.');
    } finally {
      this.#inHost.delete(model);
    }
  }

  /** Sees to the question, if any, of the job that has just paused. */
  #consult(model: ResidentModel | FileJob, run: number): false {
    const question = model.question(run);
    if (!question) return false;
    const answer = run ? answerAboutText(question) : undefined;
    if (answer) {
      model.answer(run, answer);
    } else {
      const job = model.lane[0] as Job;
      job.takeAnswer = (tensors) => model.answer(run, tensors);
      this.#host.reply({ id: job.id, question });
    }
    return false;
  }

  /** Leaves the engine for good, without calling into it again. */
  stop(): void {
    for (const model of this.#models.values()) model.lane.length = 0;
    this.#models.clear();
    this.#pool.stop();
  }

  #load(id: number, request: FileRequest): void {
    const model = new (request.op === 'load' ? ResidentModel : FileJob)(this.#instance);
    // A request that comes again, with its external data, starts afresh.
    this.#models.get(request.model)?.free();
    this.#models.set(request.model, model);
    const files = new RequestFiles(request.file, request.external);
    this.#files.set(request.model, files);
    const opened = { ...request, ...files };
    this.#submit(id, model, (ms) => {
      try {
        const result = model.load(opened, ms);
        if (!result) return this.#consult(model, 0);
        if (request.op !== 'inspect' || files.wanted().length === 0) {
          this.#host.reply(
            { id, result },
            'buffer' in result ? [result.buffer as ArrayBuffer] : [],
          );
          this.#freeFiles(request.model);
          return true;
        }
      } catch (cause) {
        if (!(cause instanceof SiskinError) || cause.code !== 'UNSUPPORTED') throw cause;
        if (files.wanted().length === 0) throw cause;
      }
      const { file } = request;
      this.#files.delete(request.model);
      this.#host.reply({ id, result: { wanted: files.wanted(), file } }, buffersOf(file));
      return true;
    });
  }

  #freeFiles(model: number): void {
    this.#files.get(model)?.free();
    this.#files.delete(model);
  }

  #run(id: number, model: ResidentModel, request: RunRequest): void {
    this.#refuseReentry(request);
    const { local } = this.#host;
    let run = 0;
    let spent: ArrayBuffer[] = [];
    const work = (ms: number) => {
      if (!run) {
        run = model.start(request, 0);
        if (!local) spent = spentBuffers(request);
      }
      if (!model.advance(run, ms)) return this.#consult(model, run);
      if (request.op === 'profile') {
        this.#host.reply({ id, result: model.steps(run) });
      } else {
        const result = model.results(run, request.outputs);
        // Most small runs have nothing to return, and each field of a message costs time.
        const reply = spent.length > 0 ? { id, result, spent } : { id, result };
        this.#host.reply(reply, local ? undefined : [...buffersToTransfer(result), ...spent]);
      }
      return true;
    };
    this.#submit(id, model, work, () => {
      if (local) request.inputs = copyInputs(request.inputs, model.ports.inputs);
    });
  }

  #serveStream(id: number, request: ResetRequest | StateRequest): void {
    this.#refuseReentry(request);
    if (request.op === 'reset' && !this.#models.has(request.model)) {
      this.#models.set(request.model, (this.#models.get(request.of) as ResidentModel).stream());
    }
    const stream = this.#models.get(request.model) as ResidentModel;
    const work = () => {
      if (request.op === 'reset') stream.reset(request);
      const result = request.op === 'state' ? stream.state(request.held) : undefined;
      this.#host.reply({ id, result }, result && buffersToTransfer(result));
      return true;
    };
    // Without a wait, so that `runSync` may follow.
    if (stream.lane.length === 0) work();
    else this.#submit(id, stream, work);
  }

  #submit(id: number, model: { lane: Lane }, work: (ms: number) => boolean, postpone?: () => void) {
    const advance = (ms: number) => {
      try {
        return work(ms);
      } catch (cause) {
        this.#report(id, cause);
        return true;
      }
    };
    this.#scheduler.submit(model.lane, { id, advance, postpone });
  }

  /** The bindings catch the engine's own errors, so any other leaves its state unknown. */
  #report(id: number, cause: unknown): SiskinError {
    // Emscripten throws this word once it finds that a thread has trapped, and so does threads.cc.
    const reason = cause === 'unwind' ? 'a thread of its pool failed' : cause;
    const error = asSiskinError(reason, 'ENGINE_FAILED', 'the engine crashed');
    if (error.code === 'ENGINE_FAILED') this.stop();
    this.#host.reply({ id, code: error.code, message: error.message });
    return error;
  }
}
