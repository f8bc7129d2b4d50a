import type { TensorInfo } from '../api/types.ts';
import { allocate, invalidInput } from '../engine/index.ts';
import { countOf, isOpaque } from './values.ts';

const OPEN_SIZE = 64;

/** Marsaglia's xorshift, so that a seed gives the same inputs everywhere. */
export function randomNumbers(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 8) / 2 ** 24;
  };
}

/**
 * Floats lie in [0, 1) and bytes anywhere in their range. Other whole numbers are 1, which is a
 * valid token, index, mask or size in most models.
 */
export function makeUp(port: TensorInfo, given: number[] | undefined, random: () => number) {
  if (port.optional) return null;
  const { name, dtype } = port;
  const shape =
    given ??
    port.shape?.map((size, axis) => (typeof size === 'number' ? size : axis ? OPEN_SIZE : 1));
  if (port.kind || !shape) {
    const advice = port.kind ? 'Give it with --input' : 'Give its shape with --shape';
    throw invalidInput(`cannot make up the input "${name}". ${advice}.`);
  }
  const length = countOf(shape);
  if (dtype === 'string') return { shape, data: Array.from({ length }, () => 'siskin') };
  if (isOpaque(dtype)) return { shape, data: Array.from({ length }, () => 1) };
  if (dtype.endsWith('float16')) return { shape, data: Array.from({ length }, random) };
  const data = allocate(dtype, length);
  for (let i = 0; i < length; i++) {
    if (dtype.startsWith('float')) data[i] = random();
    else if (dtype.endsWith('int8')) data[i] = Math.floor(random() * 256);
    else data[i] = dtype.endsWith('64') ? 1n : 1;
  }
  return { shape, data };
}
