import type { Tensor } from '../api/types.ts';

export type Element = number | bigint | string;

export const countOf = (shape: readonly number[]) => shape.reduce((count, size) => count * size, 1);

export const isTensor = (value: unknown): value is Tensor => 'data' in Object(value);

/** Whether its array holds bytes that JavaScript has no numbers for. */
export const isOpaque = (dtype: string) => /^(float8|float4|u?int[24]$)/.test(dtype);

function fromFloat16(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 31) return fraction ? Number.NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - 25);
}

/** The elements, with 16-bit floats as numbers in place of bit patterns. */
export function elementsOf({ dtype, data }: Tensor): ArrayLike<Element> & Iterable<Element> {
  if (dtype === 'float16') return Float32Array.from(data, fromFloat16);
  if (dtype === 'bfloat16') return new Float32Array(Uint32Array.from(data, (x) => x << 16).buffer);
  return data;
}
