// Runs a built graph, and gives the peers that its results are compared with.
import { expect } from '@jest/globals';
import { load } from 'siskin';
import { createBuilder } from 'siskin/builder';
import { tensorDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { elementCount, tensor, valuesOf } from '../support/tensors.ts';

const random = new Random(5);
export const noise = (shape, range = [-2, 2], dtype = 'float32') =>
  random.tensor(dtype, shape, range);
export const floats = (shape, values) => tensor('float32', shape, values);
export const int32 = (shape, values) => tensor('int32', shape, values);

export async function runGraph(graph, inputs, options = {}) {
  const model = await load(graph, { worker: false, ...options });
  try {
    return await model.run(inputs);
  } finally {
    model.dispose();
  }
}

/**
 * Checks what `make(builder, ...operands)` computes from tensors: with and without the optimizer,
 * and that each operand's type said what came out. `open` names some of the first input's axes.
 */
export async function expectResults(tensors, make, expected, { open = [], ...tolerance } = {}) {
  const builder = await createBuilder();
  const operands = tensors.map(({ dtype, shape }, i) =>
    builder.input(`x${i}`, {
      dataType: dtype,
      shape: shape.map((size, axis) => (i === 0 && open.includes(axis) ? `axis${axis}` : size)),
    }),
  );
  const made = [await make(builder, ...operands)].flat();
  const wanted = [await expected].flat();
  expect(made).toHaveLength(wanted.length);
  for (const [i, { dataType, shape }] of made.entries()) {
    const sizes = shape.map((size, axis) =>
      typeof size === 'number' ? size : wanted[i].shape[axis],
    );
    expect([dataType, sizes]).toEqual([wanted[i].dtype, wanted[i].shape]);
  }
  const graph = builder.build({ ...made });
  const inputs = Object.fromEntries(tensors.map((each, i) => [`x${i}`, each]));
  for (const optimize of [true, false]) {
    const results = await runGraph(graph, inputs, { optimize });
    for (const [i, each] of wanted.entries()) {
      const allowed = { rtol: 1e-4, atol: 1e-5, ...tolerance };
      expect(tensorDifference(results[i], each, allowed)).toBeUndefined();
    }
  }
}

/** What onnxruntime gives for one operator. An absent input is undefined. */
export async function onnx(op, tensors, attributes = {}, count = 1) {
  const names = tensors.map((each, i) => (each ? `x${i}` : ''));
  const given = tensors.flatMap((each, i) => (each ? [[names[i], each]] : []));
  const outputs = Array.from({ length: count }, (_, i) => `y${i}`);
  const model = writeModel({
    opset: 21,
    inputs: Object.fromEntries(given.map(([name, { dtype }]) => [name, dtype])),
    nodes: [node(op, names, outputs, attributes)],
    outputs: Object.fromEntries(outputs.map((name) => [name, null])),
  });
  const [results] = await runOracle(model, [Object.fromEntries(given)]);
  return count === 1 ? results.y0 : outputs.map((name) => results[name]);
}

/** A tensor from a function of each element's coordinates. */
export function tabulate(shape, element, dtype = 'float32') {
  const values = Array.from({ length: elementCount(shape) }, (_, place) =>
    element(
      ...shape.map((size, axis) => Math.floor(place / elementCount(shape.slice(axis + 1))) % size),
    ),
  );
  return tensor(dtype, shape, values);
}

/** An element, or undefined outside the tensor. */
export function at(source, ...coordinates) {
  if (coordinates.some((each, axis) => each < 0 || each >= source.shape[axis])) return undefined;
  return source.data[
    coordinates.reduce((place, each, axis) => place * source.shape[axis] + each, 0)
  ];
}

export const mapped = (sources, element, dtype = 'float32') =>
  tensor(
    dtype,
    sources[0].shape,
    Array.from(sources[0].data, (_, i) => element(...sources.map((each) => valuesOf(each)[i]))),
  );

export const permuted = (source, order) =>
  tabulate(
    order.map((axis) => source.shape[axis]),
    (...place) => at(source, ...order.map((_, axis) => place[order.indexOf(axis)])),
    source.dtype,
  );

export const reshaped = (source, shape) => ({ ...source, shape });

export const sum = (count, term) =>
  Array.from({ length: count }, (_, i) => term(i)).reduce((a, b) => a + b, 0);

export const sigmoid = (x) => 1 / (1 + Math.exp(-x));
