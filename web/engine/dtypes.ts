import { asSiskinError } from './errors.ts';

/** The array that holds each type's elements. */
export interface DataOf {
  float32: Float32Array;
  float64: Float64Array;
  int8: Int8Array;
  uint8: Uint8Array;
  int16: Int16Array;
  uint16: Uint16Array;
  int32: Int32Array;
  uint32: Uint32Array;
  int64: BigInt64Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float8e4m3fn: Uint8Array;
  float8e4m3fnuz: Uint8Array;
  float8e5m2: Uint8Array;
  float8e5m2fnuz: Uint8Array;
  float8e8m0: Uint8Array;
  int4: Uint8Array;
  uint4: Uint8Array;
  float4e2m1: Uint8Array;
  int2: Uint8Array;
  uint2: Uint8Array;
  string: string[];
}

export type DType = keyof DataOf;
export type TensorData = DataOf[DType];

/** What all typed arrays share, which TypeScript cannot work out from their union. */
export interface Elements extends ArrayBufferView {
  readonly length: number;
  readonly [Symbol.toStringTag]: string;
  [index: number]: number | bigint;
  set(source: ArrayLike<number | bigint>, offset?: number): void;
  subarray(begin: number, end: number): Elements;
}

export interface ElementsConstructor {
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
  new (source: number | ArrayBufferLike | Elements, byteOffset?: number, length?: number): Elements;
}

const WIDE_ARRAYS: Partial<Record<string, unknown>> = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
};

export const arrayOf = (dtype: DType) => (WIDE_ARRAYS[dtype] ?? Uint8Array) as ElementsConstructor;

/** An array with a buffer of its own: a copy of `source`, or that many zeros. */
export function allocate(dtype: DType, source: Elements | number): Elements {
  try {
    return new (arrayOf(dtype))(source);
  } catch (cause) {
    throw asSiskinError(cause, 'OUT_OF_MEMORY', 'could not allocate an array');
  }
}
