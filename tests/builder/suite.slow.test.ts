// WebNN's conformance vectors, and Arm NN's for the quantized LSTM.

import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { createBuilder } from 'siskin/builder';
import { outputsDifference } from '../support/compare.ts';
import { mapValues } from '../support/records.ts';
import { elementCount, tensor } from '../support/tensors.ts';
import { runGraph } from './compute.ts';

const SUITES = new URL('../../../shared/suites/', import.meta.url);
const read = (path) => JSON.parse(readFileSync(new URL(path, SUITES), 'utf8'));

/** The files write 64-bit integers, NaN and the infinities as text. */
function toNumber(value) {
  if (typeof value !== 'string') return value;
  if (/^-?\d+n?$/.test(value)) return BigInt(value.replace('n', ''));
  return /^(-?Infinity|NaN)$/.test(value) ? Number(value) : value;
}

function toTensor({ descriptor: { dataType, shape }, data }) {
  if (Array.isArray(data)) return tensor(dataType, shape, data.map(toNumber));
  const { data: one } = tensor(dataType, [], [toNumber(data)]);
  return { dtype: dataType, shape, data: new one.constructor(elementCount(shape)).fill(one[0]) };
}

/** Some vectors fill 36 million elements with one value, too many to compare one by one. */
function theOneValueIn({ dtype, shape, data }, expectedShape) {
  expect([shape, data.length]).toEqual([expectedShape, elementCount(expectedShape)]);
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const size = data.BYTES_PER_ELEMENT;
  expect(bytes.subarray(size).equals(bytes.subarray(0, -size))).toBe(true);
  return { dtype, shape: [], data: data.slice(0, 1) };
}

const TOLERANCES = { float32: { rtol: 1e-4, atol: 1e-6 }, float16: { rtol: 1e-2, atol: 1e-4 } };

async function runVector({ inputs, operators, expectedOutputs }) {
  const builder = await createBuilder();
  const feeds = {};
  const operands = mapValues(inputs, (input, name) => {
    if (input.constant) return builder.constant(input.descriptor, toTensor(input).data);
    feeds[name] = toTensor(input);
    return builder.input(name, input.descriptor);
  });
  const resolve = (value) => {
    if (Array.isArray(value)) return value.map(resolve);
    if (typeof value === 'object') return mapValues(value, resolve);
    return operands[value] ?? toNumber(value);
  };
  for (const operator of operators) {
    const values = operator.arguments.flatMap((argument) => Object.values(resolve(argument)));
    const made = [builder[operator.name](...values)].flat();
    for (const [i, name] of [operator.outputs].flat().entries()) operands[name] = made[i];
  }
  const outputs = mapValues(expectedOutputs, (_, name) => operands[name]);
  expect(outputs).toEqual(mapValues(expectedOutputs, ({ descriptor }) => descriptor));
  const expected = mapValues(expectedOutputs, (output) =>
    Array.isArray(output.data)
      ? toTensor(output)
      : toTensor({ ...output, descriptor: { ...output.descriptor, shape: [] } }),
  );
  const graph = builder.build(outputs);
  for (const optimize of [true, false]) {
    const results = mapValues(await runGraph(graph, feeds, { optimize }), (result, name) => {
      const { data, descriptor } = expectedOutputs[name];
      return Array.isArray(data) ? result : theOneValueIn(result, descriptor.shape);
    });
    const tolerance = (name) => TOLERANCES[expected[name].dtype] ?? {};
    expect(outputsDifference(results, expected, tolerance)).toBeUndefined();
  }
}

const files = readdirSync(new URL('webnn/', SUITES)).map((file) => [
  file,
  read(`webnn/${file}`).tests,
]);

test('the suite is whole', () => {
  expect(files.flatMap(([, tests]) => tests)).toHaveLength(1112);
});

describe.each(files)('%s', (_, tests) => {
  test.each(tests.map(({ name, graph }) => [name, graph]))('%s', (_, graph) => runVector(graph));
});

const lstm = read('quantized-lstm.json');
const fromJson = ({ dtype, shape, data }) => tensor(dtype, shape, data);

test.each([0, 1])('quantizedLstm gives case %i', async (index) => {
  const { weights, outputs } = lstm.cases[index];
  const builder = await createBuilder();
  const { input, cellState, outputState } = mapValues(lstm.inputs, ({ dtype, shape }, name) =>
    builder.input(name, { dataType: dtype, shape }),
  );
  const constants = mapValues(weights, (each) =>
    each.dtype ? builder.constant(fromJson(each)) : each,
  );
  const [cell, output] = builder.quantizedLstm(input, cellState, outputState, constants);
  const graph = builder.build({ cellState: cell, outputState: output });
  const results = await runGraph(graph, mapValues(lstm.inputs, fromJson));
  for (const [name, { dtype, shape, data }] of Object.entries(outputs)) {
    expect(results[name]).toMatchObject({ dtype, shape });
    const steps = data.map((value, i) => Math.abs(value - results[name].data[i]));
    expect(Math.max(...steps)).toBeLessThanOrEqual(lstm.tolerance[name]);
  }
});
