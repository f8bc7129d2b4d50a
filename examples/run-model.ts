// Runs any model on made-up inputs, and sums up what comes out.
import { parseArgs } from 'node:util';
import type { Tensor } from 'siskin';
import { runScript, ScriptError } from '../scripts/command.ts';
import { modelUsage, shapeOption, withModel } from '../scripts/models/open.ts';

const usage = `npm start -- MODEL [options]\n${modelUsage}`;

function describe(name: string, { dtype, shape, data }: Tensor): string {
  const head = `${JSON.stringify(name)} ${dtype}[${shape}]`;
  if (data.length === 0 || Array.isArray(data)) return head;
  let [min, max, sum] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 0];
  for (const element of data) {
    const value = Number(element);
    [min, max, sum] = [Math.min(min, value), Math.max(max, value), sum + value];
  }
  const [low, mean, high] = [min, sum / data.length, max].map((value) => +value.toPrecision(5));
  return `${head}  min ${low}, mean ${mean}, max ${high}`;
}

function print(title: string, tensors: object) {
  for (const [name, tensor] of Object.entries(tensors)) console.log(title, describe(name, tensor));
}

await runScript(async () => {
  const { values, positionals } = parseArgs({
    options: { ...shapeOption, help: { type: 'boolean' } },
    allowPositionals: true,
  });
  const [source, ...extra] = positionals;
  if (values.help) return console.log(usage);
  if (!source || extra.length > 0) throw new ScriptError(usage);

  await withModel({ source, shapes: values.shape }, async (model, inputs) => {
    print('input ', inputs);
    const started = performance.now();
    const outputs = await model.run(inputs);
    const firstMs = performance.now() - started;
    print('output', outputs);

    let runs = 0;
    const restarted = performance.now();
    for (; runs === 0 || performance.now() - restarted < 1000; runs++) await model.run(inputs);
    const laterMs = (performance.now() - restarted) / runs;
    console.log(
      `First run ${firstMs.toFixed(1)} ms, then ${laterMs.toFixed(2)} ms on average over ${runs}, ` +
        `with ${model.threads} thread(s).`,
    );
  });
});
