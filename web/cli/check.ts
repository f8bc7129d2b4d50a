// Finds where the optimized model's results part from those of the graph as read.
import type { InspectedGraph, InspectedNode } from '../api/inspection-types.ts';
import type { Inputs, Outputs } from '../api/types.ts';
import { inspect, load, SiskinError } from '../node/index.ts';
import { outputToJson } from './json.ts';
import { toJson } from './printing.ts';
import type { Source } from './source.ts';
import { elementsOf, isTensor } from './values.ts';

export interface Check {
  agrees: boolean;
  /** The relative RMS error of the worst output, or of `value`. */
  error: number;
  /** The first value that differs, and the node that makes it where the file has one. */
  value?: string;
  node?: string;
  op?: string;
}

/** Infinite where the two differ in anything but finite numbers. */
function relativeError(actual: unknown, expected: unknown): number {
  if (Array.isArray(actual) && Array.isArray(expected) && actual.length === expected.length) {
    return expected.reduce((worst, each, i) => Math.max(worst, relativeError(actual[i], each)), 0);
  }
  if (actual instanceof Map && expected instanceof Map) {
    return relativeError([...actual].flat(), [...expected].flat());
  }
  if (typeof actual === 'number' && typeof expected === 'number') {
    return relativeError({ shape: [], data: [actual] }, { shape: [], data: [expected] });
  }
  if (!isTensor(actual) || !isTensor(expected) || `${actual.shape}` !== `${expected.shape}`) {
    return toJson(outputToJson(actual)) === toJson(outputToJson(expected)) ? 0 : Infinity;
  }
  const [got, wanted] = [elementsOf(actual), elementsOf(expected)];
  let [error, signal] = [0, 0];
  for (let i = 0; i < wanted.length; i++) {
    const [a, b] = [Number(got[i]), Number(wanted[i])];
    if (Number.isFinite(a) && Number.isFinite(b) && typeof wanted[i] !== 'string') {
      error += (a - b) ** 2;
      signal += b ** 2;
    } else if (!Object.is(got[i], wanted[i])) {
      return Infinity;
    }
  }
  return error === 0 ? 0 : Math.sqrt(error / signal);
}

/** The computed values that each node reads, in its subgraphs too. */
function operandsByNode({ values }: InspectedGraph): Map<string, string[]> {
  const operands = new Map<string, string[]>();
  for (const { name, producer, consumers } of values) {
    if (producer === null) continue;
    for (const consumer of consumers) {
      if (!operands.has(consumer)) operands.set(consumer, []);
      operands.get(consumer)?.push(name);
    }
  }
  return operands;
}

/**
 * Asking for an inner value stops the optimizer from fusing across it, so each is asked for alone.
 * Halving the suspects each time takes a few loads, and ends at a value whose operands agree.
 */
async function narrow(
  graph: InspectedGraph,
  start: string,
  differs: (value: string) => Promise<boolean>,
) {
  const operands = operandsByNode(graph);
  const producers = new Map<string | null, InspectedNode>(
    graph.nodes.flatMap((node) => node.outputs.map((output) => [output, node] as const)),
  );
  const ancestors = (value: string) => {
    const found = new Set([value]);
    for (const each of found) {
      for (const operand of operands.get(producers.get(each)?.name ?? '') ?? []) found.add(operand);
    }
    return found;
  };
  const cleared = new Set<string>();
  for (let culprit = start; ; ) {
    const before = ancestors(culprit);
    const suspects = [...producers.keys()].filter(
      (value): value is string =>
        value !== null && value !== culprit && before.has(value) && !cleared.has(value),
    );
    const middle = suspects[suspects.length >> 1];
    if (middle === undefined) return { value: culprit, node: producers.get(culprit) };
    if (await differs(middle)) culprit = middle;
    else for (const value of ancestors(middle)) cleared.add(value);
  }
}

export async function check(
  source: Source,
  inputs: Inputs,
  optimized: Outputs,
  tolerance: number,
): Promise<Check> {
  const compute = async (optimize: boolean, value?: string) => {
    const model = await source.read(load, { optimize, ...(value && { outputs: [value] }) });
    return model.run(inputs).finally(() => model.dispose());
  };
  const asRead = await compute(false);
  const errors = new Map(
    Object.keys(asRead).map((name) => [name, relativeError(optimized[name], asRead[name])]),
  );
  const start = [...errors].find(([, error]) => error > tolerance)?.[0];
  if (start === undefined) return { agrees: true, error: Math.max(...errors.values()) };

  const differs = async (value: string) => {
    try {
      const [a, b] = [await compute(true, value), await compute(false, value)];
      errors.set(value, relativeError(a[value], b[value]));
    } catch (error) {
      // A .siskin file has no inner values to ask for.
      if (!(error instanceof SiskinError) || error.code !== 'INVALID_INPUT') throw error;
    }
    return (errors.get(value) ?? 0) > tolerance;
  };
  const { value, node } = await narrow(await source.read(inspect), start, differs);
  return {
    agrees: false,
    error: errors.get(value) as number,
    value,
    node: node?.name,
    op: node?.op,
  };
}
