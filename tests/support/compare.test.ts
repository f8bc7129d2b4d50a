// Every numerical test leans on these comparisons, so they must be able to fail.
import { outputsDifference, tensorDifference } from './compare.ts';
import { tensor, vector } from './tensors.ts';

const floats = (...values) => vector('float32', values);

test.each([
  ['a value outside the tolerance', floats(1.1), floats(1), { rtol: 0.01 }],
  ['NaN for a number', floats(NaN), floats(1), { atol: 1e30 }],
  ['a number for NaN', floats(1, 1), floats(1, NaN), { rms: 1 }],
  ['an infinity of the other sign', floats(Infinity), floats(-Infinity), { rtol: 1 }],
  ['a large RMS error', floats(3, 5), floats(3, 4), { rms: 0.19 }],
  ['an integer that is merely close', vector('int64', [1]), vector('int64', [2]), { atol: 5 }],
  ['another shape', tensor('float32', [1, 1], [1]), floats(1), {}],
  ['another type', vector('bool', [1]), vector('uint8', [1]), {}],
])('%s is a difference', (_, actual, expected, tolerance) => {
  expect(tensorDifference(actual, expected, tolerance)).toEqual(expect.any(String));
});

test.each([
  ['matching NaN and infinity', floats(NaN, Infinity), floats(NaN, Infinity), {}],
  ['a small RMS error', floats(3, 5), floats(3, 4), { rms: 0.21 }],
  ['a close float16', vector('float16', [0]), vector('float16', [-0.001]), { atol: 0.002 }],
])('%s is no difference', (_, actual, expected, tolerance) => {
  expect(tensorDifference(actual, expected, tolerance)).toBeUndefined();
});

test('a missing output or a short sequence is a difference', () => {
  expect(outputsDifference({}, { y: floats(1) })).toMatch('"y"');
  expect(outputsDifference({ y: [] }, { y: [floats(1)] })).toMatch('"y"');
});
