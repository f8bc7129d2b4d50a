import {
  type Box,
  type BoxedTensor,
  fromBytes,
  isBoxed,
  NO_DATA,
  type Question,
  toBytes,
} from './boxes.ts';
import { allocate, type Elements } from './dtypes.ts';
import { invalidInput } from './errors.ts';
import type { Instance } from './instance.ts';
import type {
  OpenRequest,
  Ports,
  ProfileStep,
  RawInput,
  RawOutput,
  ResetRequest,
  RunRequest,
  TensorInfo,
} from './protocol.ts';
import type { Lane } from './scheduler.ts';

/**
 * A model in the engine's memory, from the start of its load, with the handles that it owns.
 * A stream is one too, which borrows its model.
 */
export class ResidentModel {
  readonly lane: Lane = [];
  ports: Ports = { inputs: [], outputs: [] };
  readonly #instance: Instance;
  #loader = 0;
  #model = 0;
  /** The first serves the lane, and `runSync` takes the second while the lane has work. */
  readonly #runs: number[] = [];
  #inputDtypes: number[] = [];
  /** The inputs, and then the variables. */
  #arguments: TensorInfo[] = [];
  #isStream = false;
  /** Why a stream has no state to start from. */
  #failure: unknown;

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  /** Loads for about `ms`, and gives the ports once the model is complete. */
  load(request: OpenRequest, ms: number): Ports | undefined {
    const instance = this.#instance;
    const { bindings } = instance;
    this.#loader ||= instance.check(bindings.createLoader(request));
    this.#model = instance.check(bindings.advanceLoader(this.#loader, ms));
    if (!this.#model) return undefined;
    bindings.destroyLoader(this.#loader);
    this.#loader = 0;
    instance.check(bindings.describeModel(this.#model, this.ports));
    this.#arguments = [...this.ports.inputs, ...(this.ports.variables ?? [])];
    this.#inputDtypes = this.#arguments.map((_, i) => bindings.inputDtype(this.#model, i));
    return this.ports;
  }

  /** A stream of this model, which is yet to be reset. */
  stream(): ResidentModel {
    const stream = new ResidentModel(this.#instance);
    stream.ports = this.ports;
    stream.#model = this.#model;
    stream.#inputDtypes = this.#inputDtypes;
    stream.#arguments = this.#arguments;
    stream.#isStream = true;
    return stream;
  }

  /** Gives a stream a new run, so that a state which is refused leaves the old one. */
  reset({ carry, state }: ResetRequest): void {
    const instance = this.#instance;
    const { bindings } = instance;
    let run = 0;
    try {
      run = instance.check(bindings.createRun(this.#model));
      this.#setInputs(run, state);
      instance.writeList(carry.flat());
      instance.check(bindings.carry(run, carry.length));
      [run, this.#runs[0]] = [this.#runs[0] ?? 0, run];
    } catch (cause) {
      this.#failure = cause;
      throw cause;
    } finally {
      bindings.destroyRun(run);
    }
  }

  state(held: number[]): RawOutput[] {
    return held.map((index) => {
      const result = this.#instance.readOutput(this.#streamRun(0), index, true);
      return { ...result, data: allocate(result.dtype, result.data) };
    });
  }

  #streamRun(slot: 0 | 1): number {
    if (slot) throw invalidInput("runSync cannot overtake the stream's calls that are pending.");
    if (!this.#runs[0]) throw this.#failure;
    return this.#runs[0];
  }

  #setInputs(run: number, inputs: RawInput[]): void {
    const instance = this.#instance;
    for (let index = 0; index < inputs.length; index++) {
      if (!(index in inputs)) continue;
      const { shape, data, box } = inputs[index] as RawInput;
      if (box !== undefined) {
        instance.check(instance.bindings.setValue(run, index, box?.map(toBytes) ?? null));
        continue;
      }
      if (shape) instance.writeList(shape);
      const dtype = this.#inputDtypes[index] as number;
      const rank = shape?.length ?? -1;
      const address = instance.bindings.setInput(run, index, dtype, rank, data.length);
      instance.write((this.#arguments[index] as TensorInfo).dtype, instance.check(address), data);
    }
  }

  /** Copies the inputs in, and gives the run's handle. */
  start({ op, inputs, outputs, threads }: RunRequest, slot: 0 | 1): number {
    const instance = this.#instance;
    const { bindings } = instance;
    if (!this.#isStream) this.#runs[slot] ??= instance.check(bindings.createRun(this.#model));
    const run = this.#isStream ? this.#streamRun(slot) : (this.#runs[slot] as number);
    this.#setInputs(run, inputs);
    if (outputs) instance.writeList(outputs);
    instance.check(bindings.startRun(run, outputs?.length ?? 0, threads, op === 'profile'));
    return run;
  }

  advance(run: number, ms: number): boolean {
    return this.#instance.check(this.#instance.bindings.advanceRun(run, ms)) === 1;
  }

  /** Copies the results out. `into` holds the caller's arrays, by index among the outputs. */
  results(run: number, outputs: number[] | undefined, into?: Elements[]): RawOutput[] {
    const results: RawOutput[] = [];
    for (let i = 0; i < (outputs ?? this.ports.outputs).length; i++) {
      const index = outputs?.[i] ?? i;
      if (isBoxed(this.ports.outputs[index] as TensorInfo)) {
        results.push({ dtype: 'uint8', shape: [], data: NO_DATA, box: this.#unbox(run, index) });
        continue;
      }
      const result = this.#instance.readOutput(run, index);
      const target = into?.[index];
      if (target && target.length !== result.data.length) {
        throw invalidInput(
          `output "${this.ports.outputs[index]?.name}" has ${result.data.length} elements, ` +
            `but its array in "into" has ${target.length}.`,
        );
      }
      if (target?.length) target.set(result.data);
      result.data = target ?? allocate(result.dtype, result.data);
      results.push(result);
    }
    if (this.#isStream) this.#instance.bindings.commitRun(run);
    return results;
  }

  steps(run: number): ProfileStep[] {
    const profile = { steps: [] };
    this.#instance.check(this.#instance.bindings.describeSteps(run, profile));
    return profile.steps;
  }

  #unbox(run: number, index: number): Box {
    const value = { tensors: null as Box };
    this.#instance.check(this.#instance.bindings.getValue(run, index, value));
    return value.tensors?.map(fromBytes) ?? null;
  }

  /** What a run that has paused waits for, or with 0 the load. */
  question(run: number): Question | undefined {
    return this.#instance.question(run || this.#loader, run ? 'Run' : 'Loader');
  }

  answer(run: number, tensors: BoxedTensor[]): void {
    this.#instance.answer(run || this.#loader, run ? 'Run' : 'Loader', tensors);
  }

  free(): void {
    const { bindings } = this.#instance;
    this.lane.length = 0;
    for (const run of this.#runs) bindings.destroyRun(run ?? 0);
    bindings.destroyLoader(this.#loader);
    if (!this.#isStream) bindings.destroyModel(this.#model);
  }
}
