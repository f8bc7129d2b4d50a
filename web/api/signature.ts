import type { Elements } from '../engine/dtypes.ts';
import { arrayOf, invalidInput } from '../engine/index.ts';
import type { Ports, RawInput, RawOutput, TensorInfo } from '../engine/protocol.ts';
import { describe, isRecord, listNames } from './describe.ts';
import { stores, toRawInput } from './inputs.ts';
import type { Outputs } from './types.ts';

const indexByName = (ports: TensorInfo[]) => new Map(ports.map(({ name }, at) => [name, at]));

function indexOf(indices: Map<string, number>, kind: string, name: string): number {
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

  constructor(ports: Ports) {
    this.ports = ports;
    this.#inputs = indexByName(ports.inputs);
    this.#outputs = indexByName(ports.outputs);
  }

  readInputs(inputs: unknown): RawInput[] {
    if (!isRecord(inputs)) {
      throw invalidInput(`the inputs must be an object of tensors, but are ${describe(inputs)}.`);
    }
    for (const name of Object.keys(inputs)) indexOf(this.#inputs, 'input', name);
    return this.ports.inputs.map((port) => {
      const input = Object.hasOwn(inputs, port.name) ? inputs[port.name] : undefined;
      if (input !== undefined) return toRawInput(port, input);
      const given = listNames(Object.keys(inputs).filter((name) => inputs[name] !== undefined));
      throw invalidInput(`input "${port.name}" is missing. The inputs given are ${given}.`);
    });
  }

  pickOutputs(names: readonly string[] | undefined): number[] | undefined {
    return names && [...new Set(names)].map((name) => indexOf(this.#outputs, 'output', name));
  }

  /** The caller's arrays, by the index of their output. */
  readInto(into: Record<string, unknown>, picked: number[] | undefined): Elements[] {
    const targets: Elements[] = [];
    for (const name of Object.keys(into)) {
      const index = indexOf(this.#outputs, 'output', name);
      const { dtype } = this.ports.outputs[index] as TensorInfo;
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
    let named: Record<string, RawOutput> = {};
    results.forEach((result, at) => {
      const { name } = this.ports.outputs[picked?.[at] ?? at] as TensorInfo;
      // Assigning to this name would set the prototype.
      if (name === '__proto__') named = { ...named, [name]: result };
      else named[name] = result;
    });
    return named as Outputs;
  }
}
