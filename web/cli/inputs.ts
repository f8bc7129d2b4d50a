import { readFile } from 'node:fs/promises';
import type { Inputs, Tensor, TensorInfo } from '../api/types.ts';
import { asSiskinError, invalidInput } from '../engine/index.ts';
import { assignments, UsageError, type Values, wholeNumber } from './command.ts';
import { fromJson, isObject, parseJson } from './json.ts';
import { makeUp, randomNumbers } from './made-up.ts';
import { isNpy, readNpy } from './npy.ts';
import { elementsOf } from './values.ts';

export const SHAPE_OPTION = {
  shape: { value: 'NAME=1,3,224,224', multiple: true, help: 'the shape of a made-up input' },
} as const;

export const INPUT_OPTIONS = {
  input: {
    value: '[NAME=]FILE',
    multiple: true,
    short: 'i',
    help: 'read an input from .npy or JSON',
  },
  random: { help: 'make up the inputs that are not given' },
  seed: { value: 'N', help: 'for made-up inputs (default 1)' },
  ...SHAPE_OPTION,
} as const;

const listed = (ports: readonly TensorInfo[]) => ports.map(({ name }) => `"${name}"`).join(', ');

/** Another type of array goes in as plain values, which `run` rounds to floats or takes exactly. */
function inTypeOf({ dtype }: TensorInfo, tensor: Tensor) {
  if (tensor.dtype === dtype) return tensor;
  const convert = (element: unknown) =>
    typeof element === 'bigint' && dtype.includes('float') ? Number(element) : element;
  return { shape: tensor.shape, data: Array.from(elementsOf(tensor), convert) };
}

function onlyInput(ports: readonly TensorInfo[]): TensorInfo {
  if (ports.length === 1) return ports[0] as TensorInfo;
  throw new Error(`say which of the inputs ${listed(ports)} it is for, as in --input NAME=FILE`);
}

function decode(
  file: Buffer,
  ports: readonly TensorInfo[],
  named?: TensorInfo,
): [string, unknown][] {
  if (file.toString('latin1', 0, 4) === 'PK\x03\x04') {
    throw new Error('it is a zip archive, such as .npz. Save each array with numpy.save');
  }
  if (isNpy(file)) {
    const port = named ?? onlyInput(ports);
    return [[port.name, inTypeOf(port, readNpy(file))]];
  }
  const json = parseJson(file);
  const isName = (key: string) => ports.some(({ name }) => name === key);
  // An object with "data" is one tensor, unless its keys are all inputs of the model.
  if (named || !isObject(json) || ('data' in json && !Object.keys(json).every(isName))) {
    const port = named ?? onlyInput(ports);
    return [[port.name, fromJson(port, json)]];
  }
  return Object.entries(json).map(([key, value]) => {
    const port = ports.find(({ name }) => name === key);
    if (!port) throw new Error(`the model has no input "${key}", only ${listed(ports)}`);
    try {
      return [key, fromJson(port, value)];
    } catch (error) {
      throw new Error(`input "${key}": ${(error as Error).message}`);
    }
  });
}

async function readInput(argument: string, ports: readonly TensorInfo[]) {
  const [named] = ports
    .filter(({ name }) => argument.startsWith(`${name}=`))
    .sort((a, b) => b.name.length - a.name.length);
  const path = named ? argument.slice(named.name.length + 1) : argument;
  const file = await readFile(path).catch((cause) => {
    const hint = !named && path.includes('=') ? ` (the model's inputs are ${listed(ports)})` : '';
    throw asSiskinError(cause, 'INVALID_INPUT', `could not read an input${hint}`);
  });
  try {
    return decode(file, ports, named);
  } catch (cause) {
    throw asSiskinError(cause, 'INVALID_INPUT', `could not read ${path}`);
  }
}

/** With no file at all, every input is made up. `madeUp` names those that are. */
export async function gatherInputs(
  ports: readonly TensorInfo[],
  { input = [], random = input.length === 0, seed = '1', shape }: Values<typeof INPUT_OPTIONS>,
): Promise<{ inputs: Inputs; madeUp: string[] }> {
  const inputs = new Map<string, unknown>();
  for (const argument of input) {
    for (const [name, value] of await readInput(argument, ports)) {
      if (inputs.has(name)) throw new UsageError(`the input "${name}" is given twice.`);
      inputs.set(name, value);
    }
  }
  const missing = ports.filter(({ name }) => !inputs.has(name));
  if (!random && missing.some(({ optional }) => !optional)) {
    throw invalidInput(`no file gives ${listed(missing)}. Add --input, or --random to make it up.`);
  }
  const shapes = new Map<string, number[]>();
  for (const [name, sizes] of assignments('shape', shape)) {
    if (!missing.some((port) => port.name === name)) {
      throw new UsageError(`--shape names "${name}", which is no input to be made up.`);
    }
    shapes.set(name, sizes ? sizes.split(',').map((size) => wholeNumber('shape', size)) : []);
  }
  const numbers = randomNumbers(wholeNumber('seed', seed));
  for (const port of missing) inputs.set(port.name, makeUp(port, shapes.get(port.name), numbers));
  return { inputs: Object.fromEntries(inputs) as Inputs, madeUp: missing.map(({ name }) => name) };
}
