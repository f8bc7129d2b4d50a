import { CONFIGURATIONS } from '../support/engines.ts';
import { readBackendTests, runBackendTest } from './suite.ts';

// Keeps refusals from passing for success. Raise it to what `npm run onnx-suite` counts.
const FEWEST_PASSES = 1772;

const tests = await readBackendTests();

test.each(CONFIGURATIONS)(
  "each of ONNX's backend tests passes or is refused: $name",
  async ({ options }) => {
    const wrong = [];
    let passes = 0;
    for (const each of tests) {
      const { verdict, reason } = await runBackendTest(each, options);
      if (verdict === 'wrong') wrong.push(`${each.name}: ${reason}`);
      if (verdict === 'passed') passes++;
    }
    expect(wrong).toEqual([]);
    expect(passes).toBeGreaterThanOrEqual(FEWEST_PASSES);
  },
);
