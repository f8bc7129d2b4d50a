// Inputs and outputs as JSON. What is wrong with an input is thrown as a clause.
import { isLosslessNumber, isSafeNumber, LosslessNumber, parse } from 'lossless-json';
import type { TensorInfo } from '../api/types.ts';
import { toJson } from './printing.ts';
import { countOf, type Element, elementsOf, isOpaque, isTensor } from './values.ts';

const NOT_FINITE = ['NaN', 'Infinity', '-Infinity'];

/** The least number that rounds to infinity. */
const OVERFLOW: Record<string, number> = {
  float16: 65520,
  bfloat16: 2 ** 128 - 2 ** 119,
  float32: 2 ** 128 - 2 ** 103,
};

export function parseJson(file: Buffer): unknown {
  const text = new TextDecoder('utf-8', { fatal: true }).decode(file);
  try {
    return parse(text);
  } catch (error) {
    // Python writes these without quotes, which is not JSON.
    const advice = /(?<!"-?)\b(NaN|Infinity)\b/.test(text)
      ? '. Put NaN and Infinity in quotes'
      : '';
    throw new Error(`it is neither .npy nor JSON: ${(error as Error).message}${advice}`);
  }
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  Object(value) === value && !Array.isArray(value) && !isLosslessNumber(value);

function toFloat(dtype: string, value: unknown): number | undefined {
  if (NOT_FINITE.includes(value as string)) return Number(value);
  const number = isLosslessNumber(value) ? Number(value.value) : Number.NaN;
  return Math.abs(number) < (OVERFLOW[dtype] ?? Infinity) ? number : undefined;
}

/** Digits in quotes are how many programs write a 64-bit integer. */
function toInteger(value: unknown): bigint | number | undefined {
  const text = isLosslessNumber(value) ? value.value : value;
  if (typeof text !== 'string') return undefined;
  const digits = /^(-?\d+)(\.0+)?$/.exec(text)?.[1];
  if (digits) return BigInt(digits);
  return isLosslessNumber(value) && isSafeNumber(text) ? Number(text) : undefined;
}

function toElement(dtype: string, value: unknown): Element | boolean | undefined {
  if (dtype === 'string') return typeof value === 'string' ? value : undefined;
  if (dtype === 'bool' && typeof value === 'boolean') return value;
  return dtype.includes('float') ? toFloat(dtype, value) : toInteger(value);
}

/** Nested lists as a shape and their items in row-major order. */
function flatten(nested: unknown) {
  const shape: number[] = [];
  let items = [nested];
  while (Array.isArray(items[0])) {
    const { length } = items[0];
    if (items.some((item) => !Array.isArray(item) || item.length !== length)) {
      throw new Error(`its lists at depth ${shape.length + 1} differ in length`);
    }
    shape.push(length);
    items = items.flat();
  }
  return { shape, items };
}

function toShape(given: unknown): number[] {
  const sizes = Array.isArray(given) ? given.map((size) => Number(toInteger(size))) : [Number.NaN];
  if (sizes.every((size) => Number.isSafeInteger(size) && size >= 0)) return sizes;
  throw new Error(`its shape, ${toJson(given)}, is no list of whole numbers from 0`);
}

function toTensor(port: TensorInfo, json: unknown) {
  const { dtype = port.dtype, shape, data, ...rest } = isObject(json) ? json : { data: json };
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) {
    throw new Error(`it has the key "${unknown}", but a tensor has "dtype", "shape" and "data"`);
  }
  if (data === undefined) throw new Error('it has no "data"');
  const nested = flatten(data);
  const isFlat = nested.shape.length < 2;
  const sizes = shape === undefined ? (isFlat ? undefined : nested.shape) : toShape(shape);
  if (
    sizes &&
    (isFlat ? countOf(sizes) !== nested.items.length : `${sizes}` !== `${nested.shape}`)
  ) {
    throw new Error(`its shape is [${sizes}], but its data has the shape [${nested.shape}]`);
  }
  const elements = nested.items.map((item, index) => {
    const element = toElement(port.dtype, item);
    if (element !== undefined) return element;
    throw new Error(
      `it has ${toJson(item).slice(0, 40)} at index ${index}, which is no ${port.dtype}`,
    );
  });
  // Where the model leaves even the rank open, the JSON's own is all that there is.
  return { dtype, shape: sizes ?? (port.shape ? undefined : nested.shape), data: elements };
}

/** An input for `run`, which checks it against the model. */
export function fromJson(port: TensorInfo, json: unknown): unknown {
  if (json === null && port.optional) return null;
  if (port.kind !== 'sequence') return toTensor(port, json);
  if (!Array.isArray(json)) throw new Error('it is no list of tensors');
  return json.map((each) => toTensor(port, each));
}

function elementToJson(element: Element) {
  if (typeof element !== 'number') return element;
  if (Object.is(element, -0)) return new LosslessNumber('-0.0');
  return Number.isFinite(element) ? element : `${element}`;
}

/** An output in the form that `fromJson` reads. */
export function outputToJson(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(outputToJson);
  if (value instanceof Map) {
    return Object.fromEntries([...value].map(([key, each]) => [key, outputToJson(each)]));
  }
  if (!isTensor(value)) return value === null ? null : elementToJson(value as Element);
  const { dtype, shape } = value;
  const elements = Array.from(elementsOf(value), elementToJson);
  return { dtype, shape, [isOpaque(dtype) ? 'bytes' : 'data']: elements };
}
