import { copyInputs, invalidInput, SiskinError } from '../engine/index.ts';
import type { Ports, RawInput, RawOutput, TensorInfo } from '../engine/protocol.ts';
import { describe, isRecord, listNames } from './describe.ts';
import { makeHandle } from './handle.ts';
import { toRawInput } from './inputs.ts';
import { checkOptions, STREAM_OPTIONS } from './options.ts';
import { indexByName, indexOf } from './signature.ts';
import type {
  Inputs,
  Model,
  Outputs,
  RunOptions,
  RunSyncOptions,
  Stream,
  StreamOptions,
} from './types.ts';

interface Settings {
  /** The inputs, and then the variables. */
  ports: TensorInfo[];
  /** The indices of those that the stream holds, by name. */
  held: Map<string, number>;
  initial: RawInput[];
}

interface Engine {
  reset(state: RawInput[]): Promise<unknown>;
  state(held: number[]): Promise<RawOutput[]>;
}

/** A copy, by index and with holes. */
function readState({ ports, held }: Omit<Settings, 'initial'>, state: unknown = {}): RawInput[] {
  if (!isRecord(state)) {
    throw invalidInput(`a state must be an object of tensors, but is ${describe(state)}.`);
  }
  const read: RawInput[] = [];
  for (const [name, value] of Object.entries(state)) {
    const index = held.get(name);
    if (index === undefined) {
      const known = listNames([...held.keys()]);
      throw invalidInput(`the stream does not carry ${describe(name)}. It carries ${known}.`);
    }
    if (value !== undefined) read[index] = toRawInput(ports[index] as TensorInfo, value);
  }
  return copyInputs(read, ports);
}

export function readStreamOptions(
  { inputs, outputs, variables = [] }: Ports,
  options: StreamOptions = {},
) {
  checkOptions(options, STREAM_OPTIONS);
  const [inputIndices, outputIndices] = [indexByName(inputs), indexByName(outputs)];
  const held = new Map<string, number>();
  const carry = Object.entries(options.carry ?? {}).map(([input, output]): [number, number] => {
    const index = indexOf(inputIndices, 'input', input);
    held.set(input, index);
    return [index, indexOf(outputIndices, 'output', output)];
  });
  for (const [at, { name }] of variables.entries()) held.set(name, inputs.length + at);
  const ports = [...inputs, ...variables];
  return { carry, ports, held, initial: readState({ ports, held }, options.initial) };
}

export class ModelStream implements Stream {
  readonly #runner: Model;
  readonly #settings: Settings;
  readonly #engine: Engine;
  declare [Symbol.dispose]: () => void;

  constructor(runner: Model, settings: Settings, engine: Engine) {
    this.#runner = runner;
    this.#settings = settings;
    this.#engine = engine;
    // If the engine refuses this, it gives the reason to each later call.
    engine.reset(settings.initial).catch(() => {});
  }

  run(inputs: Inputs, options?: RunOptions): Promise<Outputs> {
    return this.#runner.run(inputs, options);
  }

  runSync(inputs: Inputs, options?: RunSyncOptions): Outputs {
    return this.#runner.runSync(inputs, options);
  }

  async state(): Promise<Outputs> {
    const { held } = this.#settings;
    const values = await this.#engine.state([...held.values()]);
    return Object.fromEntries([...held.keys()].map((name, at) => [name, values[at]])) as Outputs;
  }

  async reset(state?: Inputs): Promise<void> {
    const given = readState(this.#settings, state);
    const done = this.#engine.reset(Object.assign([], this.#settings.initial, given));
    // Few callers wait for a reset, and disposing of the stream meanwhile is no fault of theirs.
    await done.catch((error) => {
      if (!(error instanceof SiskinError && error.code === 'DISPOSED')) throw error;
    });
  }

  dispose(): void {
    this.#runner.dispose();
  }
}

makeHandle(ModelStream, 'SiskinStream');
