// A finished random graph: how it is written, run, shrunk and shown.
import { outputsDifference } from '../support/compare.ts';
import { type Node, writeModel } from '../support/onnx-writer.ts';
import { valuesOf } from '../support/tensors.ts';
import { isFixed, RUNS, type Value } from './value.ts';

export type Trial = {
  opset: number;
  values: Map<string, Value>;
  inputs: Value[];
  initializers: Value[];
  nodes: Node[];
  outputs: Value[];
};

export const opsetsWith = (opset: number) => ({ '': opset, 'ai.onnx.ml': 3, 'com.microsoft': 1 });

const byName = (values: Value[], get) =>
  Object.fromEntries(values.map((value) => [value.name, get(value)]));

const branchesOf = (node: Node) =>
  Object.entries(node.attributes).filter(([, each]) => each?.nodes);

/** The node's inputs, and all that its subgraphs read. */
export const namesRead = (node: Node): string[] => [
  ...node.inputs,
  ...branchesOf(node).flatMap(([, graph]) => graph.nodes.flatMap(namesRead)),
];

export function toModel({ opset, inputs, initializers, nodes, outputs }: Trial) {
  // Axes that change together share a name.
  const dimension = (size) => (isFixed(size) ? size : `n${size.join('_')}`);
  return writeModel({
    opset: opsetsWith(opset),
    nodes,
    inputs: byName(inputs, ({ dtype, shape }) => [dtype, shape.map(dimension)]),
    initializers: byName(initializers, ({ runs }) => runs[0]),
    outputs: byName(outputs, (value) => [
      value.dtype,
      value.shape.map((size) => (inputs.includes(value) ? dimension(size) : null)),
    ]),
  });
}

/** How the model that `load` makes differs from the oracle's values, or undefined. */
export async function findFault(trial: Trial, load): Promise<string | undefined> {
  let model = null;
  let stage = 'load';
  try {
    model = await load(toModel(trial));
    for (const run of RUNS) {
      stage = `run ${run}`;
      const inRun = (values) => byName(values, ({ runs }) => runs[run]);
      const actual = await model.run(inRun(trial.inputs));
      const tolerance = (name) => ({ atol: trial.values.get(name).tolerance(run) });
      const difference = outputsDifference(actual, inRun(trial.outputs), tolerance);
      if (difference) return `${stage}: ${difference}`;
    }
    return undefined;
  } catch (error) {
    return `${stage}: ${error.code}: ${error.message}`;
  } finally {
    await model?.dispose();
  }
}

function withoutDeadCode(trial: Trial): Trial {
  const live = new Set(trial.outputs.map(({ name }) => name));
  const nodes = [];
  for (const node of trial.nodes.toReversed()) {
    if (!node.outputs.some((name) => live.has(name))) continue;
    nodes.unshift(node);
    for (const name of namesRead(node)) live.add(name);
  }
  const alive = (values) => values.filter(({ name }) => live.has(name));
  return { ...trial, nodes, inputs: alive(trial.inputs), initializers: alive(trial.initializers) };
}

/** Keeps the earliest value that fails by itself, then turns nodes into inputs while it does. */
export async function shrink(original: Trial, load): Promise<Trial> {
  let trial = original;
  const adoptIfFailing = async (change) => {
    const candidate = withoutDeadCode({ ...trial, ...change });
    const fails = await findFault(candidate, load);
    if (fails) trial = candidate;
    return fails;
  };
  const resultsOf = (node) => node.outputs.map((name) => trial.values.get(name));
  const working = () =>
    trial.nodes.filter((node) => node.op !== 'Constant' && resultsOf(node).every(Boolean));
  for (const value of working().flatMap(resultsOf)) {
    if (await adoptIfFailing({ outputs: [value] })) break;
  }
  for (const node of working().toReversed()) {
    const results = resultsOf(node);
    if (!trial.nodes.includes(node) || results.some((each) => trial.outputs.includes(each)))
      continue;
    const nodes = trial.nodes.filter((other) => other !== node);
    await adoptIfFailing({ nodes, inputs: [...trial.inputs, ...results] });
  }
  return trial;
}

const showType = ({ dtype, shape }) => `${dtype}[${shape.map((size) => [size].flat().join('|'))}]`;

const showTensor = (tensor) =>
  showType(tensor) + (tensor.data.length <= 10 ? ` {${Array.from(valuesOf(tensor))}}` : '');

function showNode(trial: Trial, node: Node, indent: string): string[] {
  const attributes = Object.entries(node.attributes)
    .filter(([, value]) => value !== undefined && !value.nodes)
    .map(
      ([name, value]) =>
        ` ${name}=${value.dtype ? showTensor(value) : (value.float ?? value.floats ?? value)}`,
    );
  const types = node.outputs
    .map((name) => trial.values.get(name))
    .map((value) => (value ? showType(value) : '?'))
    .join(', ');
  return [
    `${indent}${node.outputs} = ${node.op}(${node.inputs.join(', ')})${attributes.join('')} -> ${types}`,
    ...branchesOf(node).flatMap(([name, graph]) => [
      `${indent}  ${name}, from ${Object.keys(graph.inputs)} to ${Object.keys(graph.outputs)}:`,
      ...graph.nodes.flatMap((inner) => showNode(trial, inner, `${indent}    `)),
    ]),
  ];
}

/** The graph as text. `2|5|2` is an axis's length in each run. */
export function show(trial: Trial): string {
  const showInput = (x) => (x.runs[0] === x.runs[1] ? showTensor(x.runs[0]) : showType(x));
  return [
    `opset ${trial.opset}`,
    ...trial.inputs.map((x) => `input ${x.name}: ${showInput(x)}${x.hasNaN ? ' with NaN' : ''}`),
    ...trial.initializers.map(({ name, runs }) => `initializer ${name}: ${showTensor(runs[0])}`),
    ...trial.nodes.flatMap((node) => showNode(trial, node, '')),
    `outputs ${trial.outputs.map(({ name }) => name).join(', ')}`,
  ].join('\n');
}
