// Counts ONNX's backend tests by operator, on the package as last built.
import { parseArgs } from 'node:util';
import { runScript, ScriptError } from '../../scripts/command.ts';
import { ENGINES } from '../support/engines.ts';
import { readBackendTests, runBackendTest } from './suite.ts';

const USAGE = `npm run onnx-suite -- [PATTERN] [options]

  PATTERN        run only the tests whose name or sole operator matches this regular expression
  --relaxed      use the relaxed SIMD engine (needs Node 24)
  --unoptimized  load with optimize: false
  --refusals     print why each refused test was refused`;

const operatorOf = ({ operators }) => {
  const working = operators.length > 1 ? operators.filter((op) => op !== 'Constant') : operators;
  return working.length === 1 ? working[0] : '(several)';
};

function printCounts(results) {
  const row = (label, cells) =>
    console.log(label.padEnd(30) + cells.map((cell) => `${cell}`.padStart(9)).join(''));
  const verdicts = ['passed', 'refused', 'wrong'];
  const count = (some) => verdicts.map((v) => some.filter(({ verdict }) => verdict === v).length);
  row('operator', verdicts);
  for (const operator of [...new Set(results.map((each) => each.operator))].sort()) {
    row(operator, count(results.filter((each) => each.operator === operator)));
  }
  row('all', count(results));
}

await runScript(async () => {
  const flag = { type: 'boolean' } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { relaxed: flag, unoptimized: flag, refusals: flag, help: flag },
  });
  if (values.help) return console.log(USAGE);
  const pattern = new RegExp(positionals.join('|'), 'i');
  const options = { wasm: ENGINES[values.relaxed ? 1 : 0].wasm, optimize: !values.unoptimized };

  const results = [];
  for (const test of await readBackendTests()) {
    const operator = operatorOf(test);
    if (!pattern.test(test.name) && !pattern.test(operator)) continue;
    const { verdict, reason } = await runBackendTest(test, options);
    results.push({ operator, verdict });
    if (verdict === 'wrong' || (verdict === 'refused' && values.refusals)) {
      console.log(`${verdict} ${test.name}: ${reason}`);
    }
  }
  if (results.length === 0) throw new ScriptError(`No test matches ${pattern}.`);
  printCounts(results);
  if (results.some(({ verdict }) => verdict === 'wrong')) process.exitCode = 1;
});
