import type { Elements } from '../engine/dtypes.ts';
import { arrayOf, invalidInput, isBoxed, NO_DATA } from '../engine/index.ts';
import type { Ports, RawInput, RawOutput, TensorInfo } from '../engine/protocol.ts';
import { fromBox, toBox } from './containers.ts';
import { describe, isRecord, listNames } from './describe.ts';
import { stores, toRawInput } from './inputs.ts';
import type { Outputs } from './types.ts';

export const indexByName = (ports: TensorInfo[]) =>
  new Map(ports.map(({ name }, at) => [name, at]));

export function indexOf(indices: Map<string, number>, kind: string, name: string): number {
  const index = indices.get(name);
  if (index !== undefined) return index;
  const known = listNames([...indices.keys()]);
  throw invalidInput(`the model has no ${kind} ${describe(name)}. Its ${kind}s are ${known}.`);
}

/** Translates between a caller's names and the engine's indices. */
export class Signature {
  readonly ports: Ports;
  readonly #inputs: Map<string, number>;
  readonly #outputs: Map<string, number>;
  readonly #carried: Map<number, number>;
  readonly #usualOutputs: number[] | undefined;

  /** `carry` has the inputs that a stream fills, each with its output. */
  constructor(ports: Ports, carry?: [number, number][]) {
    this.#carried = new Map(carry);
    const hidden = new Set(this.#carried.values());
    this.#usualOutputs = carry && [...ports.outputs.keys()].filter((index) => !hidden.has(index));
    this.ports = ports;
    this.#inputs = indexByName(ports.inputs);
    this.#outputs = indexByName(ports.outputs);
  }

  readInputs(inputs: unknown): RawInput[] {
    if (!isRecord(inputs)) {
      throw invalidInput(`the inputs must be an object of tensors, but are ${describe(inputs)}.`);
    }
    for (const name of Object.keys(inputs)) {
      if (this.#carried.has(indexOf(this.#inputs, 'input', name)) && inputs[name] !== undefined) {
        throw invalidInput(`input "${name}" is carried by the stream. reset() can set it.`);
      }
    }
    const read: RawInput[] = [];
    this.ports.inputs.forEach((port, index) => {
      if (this.#carried.has(index)) return;
      const input = Object.hasOwn(inputs, port.name) ? inputs[port.name] : undefined;
      if (input === undefined && !port.optional) {
        const given = listNames(Object.keys(inputs).filter((name) => inputs[name] !== undefined));
        throw invalidInput(`input "${port.name}" is missing. The inputs given are ${given}.`);
      }
      read[index] = isBoxed(port)
        ? { shape: undefined, data: NO_DATA, box: toBox(port, input) }
        : toRawInput(port, input);
    });
    return read;
  }

  pickOutputs(names: readonly string[] | undefined): number[] | undefined {
    if (!names) return this.#usualOutputs;
    return [...new Set(names)].map((name) => indexOf(this.#outputs, 'output', name));
  }

  /** The caller's arrays, by the index of their output. */
  readInto(into: Record<string, unknown>, picked: number[] | undefined): Elements[] {
    const targets: Elements[] = [];
    for (const name of Object.keys(into)) {
      const index = indexOf(this.#outputs, 'output', name);
      const port = this.ports.outputs[index] as TensorInfo;
      if (isBoxed(port))
        throw invalidInput(`"into" names output "${name}", which is no array of numbers.`);
      const { dtype } = port;
      const target = into[name];
      if (!stores(target, dtype)) {
        throw invalidInput(
          `"into" has ${describe(target)} for output "${name}", which needs ${arrayOf(dtype).name}.`,
        );
      }
      if (picked && !picked.includes(index)) {
        throw invalidInput(`"into" names output "${name}", which "outputs" leaves out.`);
      }
      targets[index] = target;
    }
    return targets;
  }

  nameOutputs(results: RawOutput[], picked: number[] | undefined): Outputs {
    let named: Record<string, unknown> = {};
    results.forEach((raw, at) => {
      const port = this.ports.outputs[picked?.[at] ?? at] as TensorInfo;
      const { name } = port;
      const result = raw.box === undefined ? raw : fromBox(port, raw.box);
      // Assigning to this name would set the prototype.
      if (name === '__proto__') named = { ...named, [name]: result };
      else named[name] = result;
    });
    return named as Outputs;
  }
}
