// Plain JavaScript values as a tensor's elements: floats round, integers are exact or refused.
import type { DType, Elements } from '../engine/dtypes.ts';
import { allocate } from '../engine/index.ts';

/** The bits that stand for a value, or undefined if the type has none. */
type Encode = (value: unknown) => number | bigint | undefined;

interface SmallFloat {
  bits: number;
  mantissaBits: number;
  bias: number;
  /** The pattern of the largest finite value. */
  largest: number;
  infinity?: number;
  nan?: number;
}

// biome-ignore format: a table
const SMALL_FLOATS: Partial<Record<DType, SmallFloat>> = {
  float16: { bits: 16, mantissaBits: 10, bias: 15, largest: 0x7bff, infinity: 0x7c00, nan: 0x7e00 },
  bfloat16: { bits: 16, mantissaBits: 7, bias: 127, largest: 0x7f7f, infinity: 0x7f80, nan: 0x7fc0 },
  float8e5m2: { bits: 8, mantissaBits: 2, bias: 15, largest: 0x7b, infinity: 0x7c, nan: 0x7e },
  float8e5m2fnuz: { bits: 8, mantissaBits: 2, bias: 16, largest: 0x7f, nan: 0x80 },
  float8e4m3fn: { bits: 8, mantissaBits: 3, bias: 7, largest: 0x7e, nan: 0x7f },
  float8e4m3fnuz: { bits: 8, mantissaBits: 3, bias: 8, largest: 0x7f, nan: 0x80 },
  float4e2m1: { bits: 4, mantissaBits: 1, bias: 1, largest: 0x7 },
};

function roundHalfToEven(value: number): number {
  const up = Math.round(value);
  return up - value === 0.5 ? up - (up % 2) : up;
}

function encodeSmallFloat(value: number, format: SmallFloat): number | undefined {
  const { bits, mantissaBits, bias, largest, infinity, nan } = format;
  if (Number.isNaN(value)) return nan;
  const exponent = Math.max(Math.floor(Math.log2(Math.abs(value))), 1 - bias);
  // The count of steps includes the leading one, which carries into the exponent's field.
  const steps = roundHalfToEven(Math.abs(value) / 2 ** (exponent - mantissaBits));
  const rounded = (exponent + bias - 1) * 2 ** mantissaBits + steps;
  const magnitude = rounded <= largest ? rounded : infinity;
  if (magnitude === undefined) return undefined;
  const signed = magnitude + (value < 0 || Object.is(value, -0) ? 2 ** (bits - 1) : 0);
  // Some formats spend the pattern of negative zero on NaN.
  return signed === nan ? 0 : signed;
}

/** The width that a type's name states. */
export const bitsOf = (dtype: DType) => Number(/\d+/.exec(dtype)?.[0] ?? 8);

function integerEncoder(dtype: DType): Encode {
  const bits = dtype === 'bool' ? 1 : bitsOf(dtype);
  const wrap = dtype.startsWith('int') ? BigInt.asIntN : BigInt.asUintN;
  return (value) => {
    const isFlag = dtype === 'bool' && typeof value === 'boolean';
    if (typeof value !== 'bigint' && !Number.isSafeInteger(value) && !isFlag) return undefined;
    const integer = BigInt(value as number);
    if (wrap(bits, integer) !== integer) return undefined;
    return bits === 64 ? integer : Number(integer);
  };
}

function encoder(dtype: DType): Encode {
  if (!dtype.includes('float')) return integerEncoder(dtype);
  const format = SMALL_FLOATS[dtype];
  return (value) => {
    if (typeof value !== 'number') return undefined;
    if (format) return encodeSmallFloat(value, format);
    if (dtype !== 'float8e8m0') return value;
    // This type is a bare exponent, and has no one way to round.
    const exponent = Math.round(Math.log2(value));
    return 2 ** exponent === value && Math.abs(exponent) < 128 ? exponent + 127 : undefined;
  };
}

/** Gives the elements, or the index of the first value that the type cannot hold. */
export function encodeValues(dtype: DType, values: ArrayLike<unknown>): Elements | number {
  if (dtype === 'string') {
    const at = Array.from(values).findIndex((value) => typeof value !== 'string');
    return at < 0 ? (values as Elements) : at;
  }
  const encode = encoder(dtype);
  const bits = bitsOf(dtype);
  const perByte = Math.max(8 / bits, 1);
  const data = allocate(dtype, Math.ceil(values.length / perByte));
  for (let at = 0; at < values.length; at++) {
    const element = encode(values[at]);
    if (element === undefined) return at;
    if (perByte === 1) {
      data[at] = element;
    } else {
      const field = ((element as number) & (2 ** bits - 1)) << ((at % perByte) * bits);
      const byte = Math.floor(at / perByte);
      data[byte] = (data[byte] as number) | field;
    }
  }
  return data;
}
