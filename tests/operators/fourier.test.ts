// DFT against the sum that defines it.
import { relativeRms } from '../support/compare.ts';
import { Random } from '../support/random.ts';
import { scalar, tensor } from '../support/tensors.ts';
import { runOperator } from './single.ts';

const { cos, sin, floor, PI } = Math;
const random = new Random(3);

/** Result `k` of a signal of pairs, cut or padded to `length`. */
function bySum(signal, k, length, inverse) {
  let [real, imaginary] = [0, 0];
  for (let n = 0; n < length && 2 * n < signal.length; n++) {
    const angle = ((inverse ? 2 : -2) * PI * ((k * n) % length)) / length;
    real += signal[2 * n] * cos(angle) - signal[2 * n + 1] * sin(angle);
    imaginary += signal[2 * n] * sin(angle) + signal[2 * n + 1] * cos(angle);
  }
  return inverse ? [real / length, imaginary / length] : [real, imaginary];
}

async function dft(x, attributes, length?) {
  const operands = [x, length && scalar('int64', length)];
  return (await runOperator({ op: 'DFT', operands, attributes }))[0];
}

// Each radix, primes past the largest, and lengths that are done in pieces.
const LENGTHS = [1, 2, 3, 8, 20, 31, 37, 74, 400, 1001, 1024, 8209, 49_152];

describe.each([
  ['float32', 1e-7],
  ['float64', 1e-13],
])('in %s', (dtype, tolerance) => {
  test.each(LENGTHS)('both directions are accurate at length %d', async (length) => {
    const x = random.tensor(dtype, [1, length, 2]);
    const some = Array.from({ length: 6 }, () => random.int(0, length - 1));
    for (const inverse of [0, 1]) {
      const { data } = await dft(x, { inverse });
      const actual = some.flatMap((k) => [data[2 * k], data[2 * k + 1]]);
      const expected = some.flatMap((k) => bySum(x.data, k, length, inverse));
      const both = [actual, expected].map((values) => tensor('float64', [12], values));
      expect(relativeRms(...both)).toBeLessThan(tolerance);
    }
  });
});

test.each([4, 13])('a signal of 9 is cut or padded to %d', async (length) => {
  const x = random.tensor('float64', [1, 9, 2]);
  const expected = Array.from({ length }, (_, k) => bySum(x.data, k, length, 1)).flat();
  const y = await dft(x, { inverse: 1 }, length);
  expect(relativeRms(y, tensor('float64', [1, length, 2], expected))).toBeLessThan(1e-14);
});

test.each([1, 10, 41])('half the spectrum restores a real signal of %d', async (length) => {
  const x = random.tensor('float64', [2, length, 1]);
  const half = await dft(x, { onesided: 1 });
  expect(half.shape).toEqual([2, floor(length / 2) + 1, 2]);
  const restored = await dft(half, { onesided: 1, inverse: 1 }, length);
  expect(restored.shape).toEqual(x.shape);
  expect(relativeRms(restored, x)).toBeLessThan(1e-14);
});

test('a length past the limit is refused', async () => {
  await expect(dft(random.tensor('float32', [1, 1, 1]), {}, 2 ** 21 + 1)).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
  });
});
