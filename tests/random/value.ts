// A value of a random graph, with what the oracle computed for it in each run.
//
// Each value also has two twins: the same graph computed with a little noise added after every
// operator that rounds, opposite in the two. How far they drift is the value's tolerance, and a
// twin that lands across a discontinuity shows that the value is unfit for comparison.
import { tensorDifference } from '../support/compare.ts';
import { type DType, isFloat, type Tensor, valuesOf } from '../support/tensors.ts';

const { abs, imul, max, min, sqrt } = Math;

export const RUNS = [0, 1, 2];
/** Some thirty times the rounding error of a float32. */
const NOISE = 4e-6;
const FEW_ELEMENTS = 32;
const TOLERANCE_IN_DRIFTS = 4;
const LOOSEST_TOLERANCE = 2e-3;

/** An axis's length, or its length in each run where these differ. */
export type Size = number | number[];

export const isFixed = (size: Size) => typeof size === 'number';
export const sizeIn = (size: Size, run: number) => (isFixed(size) ? size : size[run]);
export const least = (size: Size) => min(...[size].flat());
export const sameSize = (a: Size, b: Size) => `${a}` === `${b}`;
export const sameShape = (a: Size[], b: Size[]) => a.join(' ') === b.join(' ');
export const toSize = (sizes: number[]) => (new Set(sizes).size === 1 ? sizes[0] : sizes);

export class Value {
  name = '';
  runs: Tensor[];
  /** A twin's tensor is the very one in `runs` while nothing has been rounded. */
  twins: Tensor[][];
  dtype: DType;
  shape: Size[];
  rank: number;
  /** The largest magnitude, NaN aside. */
  peak = 0;
  hasNaN = false;

  constructor(runs: Tensor[], twins = [runs, runs]) {
    Object.assign(this, { runs, twins });
    this.dtype = runs[0].dtype;
    this.shape = runs[0].shape.map((_, axis) => toSize(runs.map(({ shape }) => shape[axis])));
    this.rank = this.shape.length;
    for (const run of runs) {
      for (const element of valuesOf(run)) {
        const magnitude = element < 0 ? -element : element;
        if (magnitude > this.peak) this.peak = toNumber(magnitude);
        else if (!(magnitude >= 0)) this.hasNaN = true;
      }
    }
  }

  get axes() {
    return [...this.shape.keys()];
  }

  get isExact() {
    return RUNS.every((run) => this.tolerance(run) === 0);
  }

  get isEmpty() {
    return this.shape.some((size) => least(size) === 0);
  }

  /** The absolute error that a correct engine stays within. */
  tolerance(run: number) {
    if (!isFloat(this.dtype)) return 0;
    const drifts = this.twins.map((twin) => drift(twin[run], this.runs[run]));
    return TOLERANCE_IN_DRIFTS * max(...drifts);
  }

  /** False near a discontinuity or a pole, and after heavy cancellation. */
  get isWellConditioned() {
    const atol = (LOOSEST_TOLERANCE / TOLERANCE_IN_DRIFTS) * max(this.peak, 0.01);
    const isNear = (twin, run) =>
      twin === this.runs[run] || !tensorDifference(twin, this.runs[run], { atol });
    return this.twins.every((twin) => twin.every(isNear));
  }
}

/** A value that is put together from others, in each run and in each twin alike. */
export function assembled(make: (tensorOf: (value: Value) => Tensor, run: number) => Tensor) {
  const runs = RUNS.map((run) => make((value) => value.runs[run], run));
  const twin = (side) => RUNS.map((run) => make((value) => value.twins[side][run], run));
  return new Value(runs, [twin(0), twin(1)]);
}

const toNumber = Number;

function drift(twin: Tensor, original: Tensor) {
  const [a, b] = [valuesOf(twin), valuesOf(original)];
  let largest = 0;
  for (let i = 0; a !== b && i < a.length; i++) {
    if (abs(a[i] - b[i]) > largest) largest = abs(a[i] - b[i]);
  }
  return largest;
}

function rms({ dtype, data }: Tensor) {
  if (dtype !== 'float32') return 0;
  let sum = 0;
  for (let i = 0; i < data.length; i++) sum += data[i] ** 2 || 0;
  return sqrt(sum / max(data.length, 1));
}

/** Opposite salts give opposite noise. The error of a sum that cancels follows its `operand`. */
export function withNoise(result: Tensor, original: Tensor, operand: Tensor, salt: number): Tensor {
  const floor = rms(result) + 0.1 * rms(operand);
  const step = salt < 0 ? -NOISE : NOISE;
  const data = result.data.map((element, i) => {
    // Among few elements, the noise of two steps could cancel in all. There it adds up.
    const drifted = result.data.length < FEW_ELEMENTS ? element - original.data[i] : 0;
    if (drifted) return element + (drifted < 0 ? -NOISE : NOISE) * (abs(element) + floor);
    const mixed = imul(i + abs(salt), 0x9e3779b1);
    const sign = imul(mixed ^ (mixed >>> 15), 0x85ebca6b) < 0 ? -1 : 1;
    return element + sign * step * (abs(element) + floor);
  });
  return { ...result, data };
}
