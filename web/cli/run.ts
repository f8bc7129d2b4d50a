import { printable } from '../api/describe.ts';
import { load } from '../node/index.ts';
import { type Check, check } from './check.ts';
import { decimal, defineCommand, ExitCode, wholeNumber } from './command.ts';
import { gatherInputs, INPUT_OPTIONS } from './inputs.ts';
import { outputsToJson, saveOutputs, summarize } from './outputs.ts';
import { formatMs, printJson, printSection } from './printing.ts';
import { SOURCE_OPTIONS, Source } from './source.ts';

export const THREADS_OPTION = { threads: { value: 'N', help: 'the most threads to use' } } as const;

export const threadsOf = ({ threads }: { threads?: string }) => ({
  threads: threads === undefined ? undefined : wholeNumber('threads', threads, 1),
});

function verdictOf({ agrees, error, value, node, op }: Check): string {
  const amount = `relative RMS error ${Number(error.toPrecision(2))}`;
  if (agrees) return `The optimized and unoptimized results agree (${amount}).`;
  const place = `${node ? `node "${node}" (${op}), ` : ''}value "${value}"`;
  return `The optimized and unoptimized results part at ${place} (${amount}).`;
}

export const run = defineCommand(
  'Runs a model once, and prints or saves its outputs.',
  {
    ...INPUT_OPTIONS,
    output: { value: 'PATH', short: 'o', help: 'a folder for .npy files, or one .json file' },
    check: { help: 'name the first node where optimized and unoptimized results part' },
    tolerance: {
      value: 'ERROR',
      help: 'the relative RMS error that --check allows (default 1e-4)',
    },
    ...THREADS_OPTION,
    ...SOURCE_OPTIONS,
  },
  async (path, values) => {
    const tolerance = decimal('tolerance', values.tolerance ?? '1e-4');
    const source = new Source(path, values);
    if (values.check) source.keep();
    const model = await source.read(load, threadsOf(values));
    const { inputs, madeUp } = await gatherInputs(model.inputs, values);
    const started = performance.now();
    const outputs = await model.run(inputs);
    const ms = performance.now() - started;
    model.dispose();

    const files =
      values.output === undefined ? undefined : await saveOutputs(outputs, values.output);
    const checked = values.check ? await check(source, inputs, outputs, tolerance) : undefined;
    if (values.json) {
      printJson({
        ms,
        madeUp,
        files,
        outputs: files ? undefined : outputsToJson(outputs),
        check: checked,
      });
    } else {
      if (madeUp.length > 0) console.log(printable(`Made-up inputs: ${madeUp.join(', ')}`));
      const rows = Object.entries(outputs).map(([name, value]) => [
        name,
        ...summarize(value),
        files ? `-> ${files[name]}` : '',
      ]);
      printSection(`Outputs, after ${formatMs(ms)}`, rows);
      if (checked) console.log(printable(verdictOf(checked)));
    }
    return checked?.agrees === false ? ExitCode.differs : ExitCode.success;
  },
);
