// Compares results. A `difference` is a sentence on the first thing that is off, or undefined:
//
//   expect(outputsDifference(actual, expected, { rms: 1e-4 })).toBeUndefined();
import { isFloat, type Tensor, valuesOf } from './tensors.ts';

// Globals are slow to reach from inside Jest's sandbox.
const { abs } = Math;
const { is } = Object;
const finite = Number.isFinite;

/**
 * With `rms`, the relative RMS error must stay under it. Otherwise each finite float must be within
 * `atol + rtol × |expected|`. Either way NaN, infinities and all other types must be equal.
 */
export type Tolerance = { rtol?: number; atol?: number; rms?: number };

/** |actual − expected| / |expected| over the elements that are expected to be finite. */
export function relativeRms(actual: Tensor, expected: Tensor): number {
  const [got, wanted] = [valuesOf(actual), valuesOf(expected)];
  let error = 0;
  let signal = 0;
  for (let i = 0; i < wanted.length; i++) {
    if (!finite(wanted[i])) continue;
    error += (got[i] - wanted[i]) ** 2;
    signal += wanted[i] ** 2;
  }
  return error === 0 ? 0 : Math.sqrt(error / signal);
}

function elementDifference(actual: Tensor, expected: Tensor, { rtol = 0, atol = 0 }: Tolerance) {
  const [got, wanted] = [valuesOf(actual), valuesOf(expected)];
  const inexact = isFloat(expected.dtype);
  let first: number | undefined;
  let count = 0;
  for (let i = 0; i < wanted.length; i++) {
    const [a, b] = [got[i], wanted[i]];
    if (a === b || is(a, b)) continue;
    if (inexact && finite(b) && abs(a - b) <= atol + rtol * abs(b)) continue;
    first ??= i;
    count++;
  }
  if (first === undefined) return undefined;
  const extent = `${count} of ${wanted.length} differ, shape [${expected.shape}]`;
  return `element ${first} is ${got[first]}, not ${wanted[first]} (${extent})`;
}

export function tensorDifference(actual: Tensor, expected: Tensor, tolerance: Tolerance = {}) {
  const form = (t) =>
    `${t?.dtype}[${t?.shape}] in ${t?.data?.constructor.name}(${t?.data?.length})`;
  if (form(actual) !== form(expected)) return `is ${form(actual)}, not ${form(expected)}`;
  if (tolerance.rms === undefined) return elementDifference(actual, expected, tolerance);
  const error = relativeRms(actual, expected);
  return (
    elementDifference(actual, expected, { atol: Number.MAX_VALUE }) ??
    (error < tolerance.rms ? undefined : `relative RMS error ${error}, over ${tolerance.rms}`)
  );
}

/** A value is a tensor, a sequence (an array) or an empty optional (null). */
function valueDifference(actual, expected, tolerance: Tolerance): string | undefined {
  if (expected === null) return actual === null ? undefined : 'is not an empty optional';
  if (!Array.isArray(expected)) return tensorDifference(actual, expected, tolerance);
  if (!Array.isArray(actual)) return 'is not a sequence';
  return outputsDifference({ ...actual }, { ...expected }, tolerance);
}

/** `tolerance` may be a function of the output's name. */
export function outputsDifference(
  actual: object,
  expected: object,
  tolerance: Tolerance | ((name: string) => Tolerance) = {},
): string | undefined {
  const [got, wanted] = [actual, expected].map((each) => JSON.stringify(Object.keys(each).sort()));
  if (got !== wanted) return `has ${got}, not ${wanted}`;
  for (const [name, value] of Object.entries(expected)) {
    const allowed = typeof tolerance === 'function' ? tolerance(name) : tolerance;
    const difference = valueDifference(actual[name], value, allowed);
    if (difference) return `"${name}": ${difference}`;
  }
  return undefined;
}
