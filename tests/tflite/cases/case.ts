// A case is a small model with inputs, on which siskin must do what LiteRT does.
import { Random } from '../../support/random.ts';
import { tensor } from '../../support/tensors.ts';
import type { Kernels } from '../litert.ts';
import { type GraphSpec, type ModelSpec, operator, type TensorSpec } from '../writer.ts';

/** One with `data` is an input of the model, unless it is `constant`. */
export type Operand = TensorSpec & { constant?: boolean };

export type Settings = {
  kernels?: Kernels;
  /** How far an integer may be off; 1 where the output is quantized, and else 0. */
  steps?: number;
  atol?: number;
  rtol?: number;
  /** What LiteRT runs in place of the case's model. */
  equivalent?: ModelSpec;
  /** More than one go through a stream. */
  runs?: number;
};

export type Case = Settings & { name: string; model: ModelSpec; inputs: object; expected?: object };

export const random = new Random(1);

export const floats = (shape: number[], range: [number, number] = [-2, 2]) =>
  random.tensor('float32', shape, range);
export const numbers = (dtype, shape: number[], low = -9, high = 9) =>
  random.tensor(dtype, shape, dtype === 'bool' ? [0, 1] : [dtype[0] === 'u' ? 0 : low, high]);
export const constant = (operand: Operand): Operand => ({ ...operand, constant: true });
export const variable = (operand: Operand): Operand => ({
  ...operand,
  data: undefined,
  variable: true,
});

/** A scalar, a list or nested lists, as an input of the model. */
export function given(values, dtype = 'int32'): Operand {
  const shape = [];
  for (let level = values; Array.isArray(level); level = level[0]) shape.push(level.length);
  return tensor(dtype, shape, [values].flat(Infinity));
}
export const fixed = (values, dtype = 'int32') => constant(given(values, dtype));

const RANGES = { uint8: [0, 255], int8: [-128, 127], int16: [-32768, 32767] };
export const QUANTIZED = ['uint8', 'int8', 'int16'];

/** The parameters that cover `low` to `high`. int16 is always symmetric. */
export function covering(dtype: string, low = -2, high = 2): Operand {
  if (dtype === 'int16') return { dtype, scale: Math.max(-low, high) / 32768, zeroPoint: 0 };
  if (!(dtype in RANGES)) return { dtype };
  const scale = (high - low) / 255;
  return { dtype, scale, zeroPoint: Math.round(RANGES[dtype][0] - low / scale) };
}

/** Real numbers from `low` to `high`, quantized if the type is one for that. */
export function reals(dtype: string, shape: number[], low = -1.5, high = 2): Operand {
  if (!(dtype in RANGES)) return numbers(dtype, shape, low, high);
  const parameters = covering(dtype, Math.min(low, 0), high);
  const stored = (real) => Math.round(real / parameters.scale) + parameters.zeroPoint;
  const [least, most] = RANGES[dtype];
  const range = [Math.max(stored(low), least), Math.min(stored(high), most)];
  return { ...parameters, ...random.tensor(dtype, shape, range) };
}

/** An output with the operand's type and quantization. */
export const like = ({ dtype, scale, zeroPoint }: Operand): Operand => ({
  dtype,
  scale,
  zeroPoint,
});

const describe = (operand) =>
  operand ? `${operand.constant ? 'const ' : ''}${operand.dtype}[${operand.shape ?? ''}]` : '-';

/** A graph whose inputs are those of its tensors that have data and are not constant. */
export function graph(
  name: string,
  { tensors, ...rest }: Omit<ModelSpec, 'inputs' | 'tensors'> & { tensors: object },
  settings: Settings = {},
): Case {
  const inputs = {};
  const declared: GraphSpec['tensors'] = {};
  for (const [key, spec] of Object.entries(tensors)) {
    const isInput = spec.data && !spec.constant;
    if (isInput) inputs[key] = { dtype: spec.dtype, shape: spec.shape, data: spec.data };
    declared[key] = isInput ? { ...spec, data: undefined } : spec;
  }
  const steps = rest.outputs.some((key) => tensors[key].scale) ? 1 : 0;
  const model = { ...rest, tensors: declared, inputs: Object.keys(inputs) };
  return { name, model, inputs, steps, ...settings };
}

/** A model of one operator. An output may be given as its type alone. */
export function one(
  op: string,
  operands: (Operand | null)[],
  results: Operand | string | (Operand | string)[],
  options: object = {},
  { intermediates = [], ...settings }: Settings & { intermediates?: Operand[] } = {},
): Case {
  const tensors = {};
  const add = (prefix) => (spec, i) => {
    if (spec === null) return null;
    tensors[`${prefix}${i}`] = typeof spec === 'string' ? { dtype: spec } : spec;
    return `${prefix}${i}`;
  };
  const outputs = [results].flat().map(add('y'));
  const operators = [
    operator(op, operands.map(add('x')), outputs, options, intermediates.map(add('inner'))),
  ];
  const shown = JSON.stringify(Object.values(options)[0] ?? '').replaceAll('"', '');
  const name = `${op} ${operands.slice(0, 4).map(describe).join(' ')} ${shown}`;
  return graph(name, { tensors, operators, outputs }, settings);
}
