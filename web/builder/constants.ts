// The caller's descriptors and data as values.
import { classOf, describe, isRecord, listNames } from '../api/describe.ts';
import { bitsOf, encodeValues } from '../api/numbers.ts';
import { allocate, arrayOf, invalidInput } from '../engine/index.ts';
import { type DataType, type Dimension, describeType, type Operand, type Value } from './calls.ts';
import type { TypeNumbers } from './graph-file.ts';

export interface Descriptor {
  dataType: DataType;
  shape: readonly Dimension[];
}

export type ConstantData = ArrayBufferView | ArrayBufferLike | readonly (number | bigint)[];

export const MOST_DIMENSION = 2 ** 31 - 1;
const MOST_RANK = 32;

export function refuse(name: string, expected: string, value: unknown): never {
  const isShort = Array.isArray(value) && value.length <= 8;
  const given = isShort ? `[${value.map(describe).join(', ')}]` : describe(value);
  throw invalidInput(`${name} must be ${expected}, but is ${given}.`);
}

export const isWhole = (value: unknown, least: number, most = MOST_DIMENSION): value is number =>
  Number.isInteger(value) && (value as number) >= least && (value as number) <= most;

export const isName = (value: unknown): value is string =>
  typeof value === 'string' && value !== '' && !value.includes('\0');

/** A copy of an array or a typed array, with its holes as undefined. */
export const listOf = (value: unknown): unknown[] | undefined =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value)
    ? Array.from(value as ArrayLike<unknown>)
    : undefined;

export function readDataType(types: TypeNumbers, dataType: unknown): DataType {
  if (types.has(dataType as DataType)) return dataType as DataType;
  return refuse('dataType', `one of ${listNames([...types.keys()])}`, dataType);
}

/** With `open`, a dimension may be a name or null, and may not be 0. */
export function readShape(shape: unknown, open: boolean): Dimension[] {
  const sizes = listOf(shape);
  const fits = (size: unknown) =>
    open ? size === null || isName(size) || isWhole(size, 1) : isWhole(size, 0);
  if (sizes && sizes.length <= MOST_RANK && sizes.every(fits)) return sizes as Dimension[];
  return refuse(
    'shape',
    `a list of up to ${MOST_RANK} ${open ? 'sizes from 1, names or nulls' : 'sizes'}`,
    shape,
  );
}

export function readDescriptor(types: TypeNumbers, descriptor: unknown, open: boolean): Operand {
  if (!isRecord(descriptor)) refuse('the descriptor', 'an object', descriptor);
  return {
    dataType: readDataType(types, descriptor.dataType),
    shape: readShape(descriptor.shape, open),
  };
}

function bytesOf(type: Operand, data: unknown): Uint8Array {
  const { dataType } = type;
  const count = (type.shape as number[]).reduce((product, size) => product * size, 1);
  const wrongLength = (wanted: number, unit: string, given: number) =>
    invalidInput(`${describeType(type)} takes ${wanted} ${unit}, but the data has ${given}.`);
  if (Array.isArray(data)) {
    if (data.length !== count) throw wrongLength(count, 'numbers', data.length);
    const elements = encodeValues(dataType, data);
    if (typeof elements === 'number')
      refuse(`element ${elements}`, `a ${dataType}`, data[elements]);
    return new Uint8Array(elements.buffer);
  }
  const own = arrayOf(dataType).name;
  const taken = [own, 'ArrayBuffer', 'SharedArrayBuffer', 'Uint8Array', 'Uint8ClampedArray'];
  if (dataType === 'float16') taken.push('Float16Array');
  if (!taken.includes(classOf(data))) refuse('the data', `a ${own}, bytes or an array`, data);
  const bytes = ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data as ArrayBuffer);
  const length = Math.ceil((count * bitsOf(dataType)) / 8);
  if (bytes.length !== length) throw wrongLength(length, 'bytes', bytes.length);
  return allocate('uint8', bytes) as unknown as Uint8Array;
}

/** The data is copied, so the caller may change it afterwards. */
export const constantOf = (type: Operand, data: unknown): Value => ({
  ...type,
  data: bytesOf(type, data),
});

/** As WebNN casts a number: to an integer type it is truncated and saturated, and NaN is 0. */
export function scalarOf(dataType: DataType, name: string, value: unknown): Value {
  if (typeof value !== 'number' && typeof value !== 'bigint')
    refuse(name, 'a number or a bigint', value);
  const type = { dataType, shape: [] };
  if (dataType.includes('float')) return constantOf(type, [Number(value)]);
  const bits = dataType === 'bool' ? 1 : bitsOf(dataType);
  const least = dataType.startsWith('int') ? -(1n << BigInt(bits - 1)) : 0n;
  const most = least + (1n << BigInt(bits)) - 1n;
  const whole = typeof value === 'bigint' ? value : Math.trunc(value) || 0;
  return constantOf(type, [whole < least ? least : whole > most ? most : BigInt(whole)]);
}
