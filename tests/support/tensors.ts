// Tensors as the public API takes and gives them.
import { getFloat16, setFloat16 } from '@petamoriken/float16';

/** Each type's number in ONNX, and the array that holds it. */
export const DTYPES = {
  float32: { onnx: 1, array: Float32Array },
  uint8: { onnx: 2, array: Uint8Array },
  int8: { onnx: 3, array: Int8Array },
  uint16: { onnx: 4, array: Uint16Array },
  int16: { onnx: 5, array: Int16Array },
  int32: { onnx: 6, array: Int32Array },
  int64: { onnx: 7, array: BigInt64Array },
  string: { onnx: 8, array: Array },
  bool: { onnx: 9, array: Uint8Array },
  float16: { onnx: 10, array: Uint16Array },
  float64: { onnx: 11, array: Float64Array },
  uint32: { onnx: 12, array: Uint32Array },
  uint64: { onnx: 13, array: BigUint64Array },
  bfloat16: { onnx: 16, array: Uint16Array },
  float8e4m3fn: { onnx: 17, array: Uint8Array },
  float8e4m3fnuz: { onnx: 18, array: Uint8Array },
  float8e5m2: { onnx: 19, array: Uint8Array },
  float8e5m2fnuz: { onnx: 20, array: Uint8Array },
  uint4: { onnx: 21, array: Uint8Array },
  int4: { onnx: 22, array: Uint8Array },
  float4e2m1: { onnx: 23, array: Uint8Array },
  float8e8m0: { onnx: 24, array: Uint8Array },
  uint2: { onnx: 25, array: Uint8Array },
  int2: { onnx: 26, array: Uint8Array },
};

export type DType = keyof typeof DTYPES;
export type Element = number | bigint | string | boolean;
export type Tensor = { dtype: DType; shape: number[]; data: ArrayLike<Element> };
export type Tensors = Record<string, Tensor>;

export const elementCount = (shape: number[]) => shape.reduce((count, size) => count * size, 1);

export const isFloat = (dtype: DType) =>
  ['float16', 'bfloat16', 'float32', 'float64'].includes(dtype);

const scratch = new DataView(new ArrayBuffer(4));

function toStored(dtype: DType, value: Element) {
  if (dtype === 'string') return value;
  if (dtype === 'int64' || dtype === 'uint64') return BigInt(value);
  if (dtype === 'float16') setFloat16(scratch, 0, Number(value));
  else if (dtype === 'bfloat16') scratch.setFloat32(0, Number(value));
  else return Number(value);
  return scratch.getUint16(0);
}

/**
 * Takes values (numbers, or strings such as 'NaN'), except for floats of 8 bits or fewer and
 * packed integers, which are given as bytes. A bfloat16 is truncated.
 */
export function tensor(dtype: DType, shape: number[], values: Iterable<Element>): Tensor {
  const stored = Array.from(values, (value) => toStored(dtype, value));
  return { dtype, shape, data: (DTYPES[dtype].array as ArrayConstructor).from(stored) };
}

export const scalar = (dtype: DType, value: Element) => tensor(dtype, [], [value]);

export const vector = (dtype: DType, values: Element[]) => tensor(dtype, [values.length], values);

const FLOAT16_VALUES = new Float32Array(1 << 16).map((_, bits) => {
  scratch.setUint16(0, bits);
  return getFloat16(scratch, 0);
});

/** The elements, with 16-bit floats as values in place of bit patterns. */
export function valuesOf({ dtype, data }: Tensor): ArrayLike<Element> {
  if (dtype !== 'float16' && dtype !== 'bfloat16') return data;
  const bits = data as Uint16Array;
  if (dtype === 'bfloat16')
    return new Float32Array(new Uint32Array(bits).map((x) => x << 16).buffer);
  return new Float32Array(bits).map((x) => FLOAT16_VALUES[x] ?? NaN);
}
