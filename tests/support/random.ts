import { uniformFloat32 } from 'pure-rand/distribution/uniformFloat32';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { DTYPES, type DType, elementCount, isFloat, tensor } from './tensors.ts';

/** Random choices that a seed decides. */
export class Random {
  #generator;

  constructor(seed: number) {
    this.#generator = xoroshiro128plus(seed);
    // Neighbouring seeds start out alike.
    this.#generator.jump();
  }

  float(low = 0, high = 1): number {
    return low + (high - low) * uniformFloat32(this.#generator);
  }

  /** Both ends are included. */
  int(low: number, high: number): number {
    return Math.floor(this.float(low, high + 1));
  }

  chance(probability = 0.5): boolean {
    return this.float() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.int(0, items.length - 1)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.int(0, left.length - 1), 1)[0]);
  }

  /** Uniform between `low` and `high`. */
  tensor(dtype: DType, shape: number[], [low, high] = dtype === 'bool' ? [0, 1] : [-1, 1]) {
    const length = elementCount(shape);
    const next = isFloat(dtype) ? () => this.float(low, high) : () => this.int(low, high);
    if (dtype !== 'float32') return tensor(dtype, shape, Array.from({ length }, next));
    return { dtype, shape, data: new DTYPES[dtype].array(length).map(next) };
  }
}
