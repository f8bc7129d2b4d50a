// Runs in Node and in the benchmark's page.
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import type { TensorInfo } from 'siskin';
import { figure as drawFigure } from './figure.ts';
import { type PictureLayout, printedPages } from './printed-page.ts';

const arrayTypes = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
};

export type SeededType = keyof typeof arrayTypes;

export interface InputSpec {
  name: string;
  dtype: SeededType;
  shape: number[];
  /** Values are uniform over this range, both ends included. */
  range: [number, number];
  /** Makes the input a picture of a printed page, over that range, in place of noise. */
  picture?: PictureLayout;
  /** Makes it a drawing of a person, with its channels last. */
  figure?: boolean;
  /** Fills the input with these, repeated as needed, in place of noise. */
  values?: number[];
}

export interface SeededTensor {
  dtype: SeededType;
  shape: number[];
  data: InstanceType<(typeof arrayTypes)[SeededType]>;
}

function canSeed(dtype: string): dtype is SeededType {
  return Object.hasOwn(arrayTypes, dtype);
}

/** Whole numbers are 1, which is a valid token, index, mask or size in most models. */
export function guessInput({ name, dtype, shape, kind }: TensorInfo): InputSpec {
  if (kind || !canSeed(dtype)) {
    const message = `Cannot make up the ${kind ?? dtype} input "${name}".`;
    throw Object.assign(new Error(message), { code: 'UNSUPPORTED' });
  }
  return {
    name,
    dtype,
    shape: (shape ?? []).map((size, axis) =>
      typeof size === 'number' ? size : axis === 0 ? 1 : 64,
    ),
    range: dtype.startsWith('float') ? [0, 1] : dtype.endsWith('int8') ? [0, 127] : [1, 1],
  };
}

function seededTensor(
  { dtype, shape, range, picture, figure, values }: InputSpec,
  random: () => number,
): SeededTensor {
  const [low, high] = range;
  const data = new arrayTypes[dtype](shape.reduce((count, size) => count * size, 1));
  const level = picture
    ? printedPages(shape, picture, random)
    : figure
      ? drawFigure(shape, random)
      : random;
  const integer = (i: number) => low + Math.floor(level(i) * (high - low + 1));
  for (let i = 0; i < data.length; i++) {
    const value =
      values?.[i % values.length] ??
      (dtype.startsWith('float') ? low + level(i) * (high - low) : integer(i));
    data[i] = dtype.endsWith('int64') ? BigInt(value) : value;
  }
  return { dtype, shape, data };
}

export function seededInputs(specs: InputSpec[], seed = 1): Record<string, SeededTensor> {
  const generator = xoroshiro128plus(seed);
  generator.jump(); // Small seeds start out with small numbers.
  const random = () => uniformFloat64(generator);
  return Object.fromEntries(specs.map((spec) => [spec.name, seededTensor(spec, random)]));
}
