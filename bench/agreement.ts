import type { ModelEntry } from '../scripts/models/catalog.ts';
import type { Outputs } from './page/engine.ts';

function relativeRmsError(actual: Outputs[string], expected: Outputs[string]): number {
  let error = 0;
  let signal = 0;
  for (let i = 0; i < expected.length; i++) {
    error += (Number(actual[i]) - Number(expected[i])) ** 2;
    signal += Number(expected[i]) ** 2;
  }
  return error === 0 ? 0 : Math.sqrt(error / signal);
}

/** The largest relative RMS error of any output. Throws if one is off. */
export function checkAgreement(
  label: string,
  actual: Outputs,
  expected: Outputs,
  { tolerance = 1e-4 }: Partial<ModelEntry> = {},
): number {
  const errors = Object.entries(expected).map(([name, wanted]) => {
    const got = actual[name];
    if (got?.length !== wanted.length) {
      throw new Error(
        `${label}: "${name}" has ${got?.length ?? 'no'} values, not ${wanted.length}`,
      );
    }
    const error = relativeRmsError(got, wanted);
    if (error < tolerance) return error;
    throw new Error(`${label}: "${name}" is off the peer's by ${error} (relative RMS)`);
  });
  return Math.max(...errors);
}
