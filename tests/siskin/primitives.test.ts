import { readFileSync } from 'node:fs';
import { convert, inspect } from 'siskin';
import { outputsDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runOnce } from '../support/outcome.ts';
import { readSamples } from './samples.ts';

const HERE = { worker: false };

test('each primitive gives the same bits after convert and load', async () => {
  const faults = {};
  const saved = new Set<string>();
  const samples = await readSamples();
  for (const { name, model, inputs } of samples) {
    try {
      const file = await convert(model, HERE);
      for (const { op } of (await inspect(file, { ...HERE, stage: 'lowered' })).nodes)
        saved.add(op);
      const fault = outputsDifference(await runOnce(file, inputs), await runOnce(model, inputs));
      if (fault) faults[name] = fault;
    } catch (error) {
      faults[name] = error.message;
    }
  }
  expect(faults).toEqual({});
  expect(samples.length).toBeGreaterThan(1500);

  const table = readFileSync(new URL('../../src/graph/ops.h', import.meta.url), 'utf8');
  const primitives = [...table.matchAll(/^ {2}X\((\w+),/gm)].map(([, name]) => name);
  // `inspect` shows the first two as values, and the third cannot be converted.
  expect(primitives.filter((name) => !saved.has(name))).toEqual([
    'Yield',
    'Constant',
    'Unsupported',
  ]);
}, 600_000);

test('a sequence of maps is still one after convert and load', async () => {
  const model = writeModel({
    opset: { '': 21, 'ai.onnx.ml': 3 },
    inputs: { x: ['float32', [1, 2]] },
    nodes: [node('ai.onnx.ml.ZipMap', ['x'], 'y', { classlabels_strings: ['no', 'yes'] })],
    outputs: { y: null },
  });
  const { y } = await runOnce(await convert(model), { x: [0.25, 0.75] });
  expect(y.map((map) => Object.fromEntries(map))).toEqual([{ no: 0.25, yes: 0.75 }]);
});
