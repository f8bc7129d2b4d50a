import { allocate, type Elements } from './dtypes.ts';
import { invalidInput, SiskinError } from './errors.ts';
import type { Instance } from './instance.ts';
import type {
  FileRequest,
  Ports,
  RawInput,
  RawOutput,
  RunRequest,
  TensorInfo,
} from './protocol.ts';
import type { Lane } from './scheduler.ts';

function refuseOtherThanArrays({ inputs, outputs }: Ports): void {
  const others = [...inputs, ...outputs]
    .filter(({ kind, dtype }) => kind || (dtype as string) === 'string')
    .map(({ name, kind, dtype }) => `"${name}" (${kind ?? dtype})`);
  if (others.length === 0) return;
  const message = `inputs and outputs must be tensors of numbers, unlike ${others.join(', ')}.`;
  throw new SiskinError('UNSUPPORTED', message);
}

/** A model in the engine's memory, from the start of its load, with the handles that it owns. */
export class ResidentModel {
  readonly lane: Lane = [];
  ports: Ports = { inputs: [], outputs: [] };
  readonly #instance: Instance;
  #loader = 0;
  #model = 0;
  /** The first serves the lane, and `runSync` takes the second while the lane has work. */
  readonly #runs: number[] = [];
  #inputDtypes: number[] = [];

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  /** Loads for about `ms`, and gives the ports once the model is complete. */
  load(request: FileRequest, ms: number): Ports | undefined {
    const instance = this.#instance;
    const { bindings } = instance;
    this.#loader ||= instance.check(bindings.createLoader(request));
    this.#model = instance.check(bindings.advanceLoader(this.#loader, ms));
    if (!this.#model) return undefined;
    bindings.destroyLoader(this.#loader);
    this.#loader = 0;
    this.ports = bindings.describeModel(this.#model);
    refuseOtherThanArrays(this.ports);
    this.#inputDtypes = this.ports.inputs.map((_, i) => bindings.inputDtype(this.#model, i));
    return this.ports;
  }

  /** Copies the inputs in, and gives the run's handle. */
  start({ op, inputs, outputs, threads }: RunRequest, slot: 0 | 1): number {
    const instance = this.#instance;
    const { bindings } = instance;
    this.#runs[slot] ??= instance.check(bindings.createRun(this.#model));
    const run = this.#runs[slot];
    for (let index = 0; index < inputs.length; index++) {
      const { shape, data } = inputs[index] as RawInput;
      if (shape) instance.writeList(shape);
      const dtype = this.#inputDtypes[index] as number;
      const address = bindings.setInput(run, index, dtype, shape?.length ?? -1, data.length);
      instance.write((this.ports.inputs[index] as TensorInfo).dtype, instance.check(address), data);
    }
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
    return results;
  }

  free(): void {
    const { bindings } = this.#instance;
    this.lane.length = 0;
    for (const run of this.#runs) bindings.destroyRun(run ?? 0);
    bindings.destroyLoader(this.#loader);
    bindings.destroyModel(this.#model);
  }
}
