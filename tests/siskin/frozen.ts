// Version 1 files as they were first written, each with inputs and a reference's outputs.

import { readdirSync, readFileSync } from 'node:fs';
import { inspect, load } from 'siskin';
import { outputsDifference } from '../support/compare.ts';
import { mapValues } from '../support/records.ts';
import { type Tensors, tensor, valuesOf } from '../support/tensors.ts';

export const FOLDER = new URL('version-1/', import.meta.url);

/** Several runs are those of one stream. */
export type Runs = { inputs: Tensors; outputs: Tensors }[];

const mapTensors = (runs, change) =>
  runs.map((run) => mapValues(run, (tensors) => mapValues(tensors, change)));

/** Elements are text, since JSON has neither NaN nor 64-bit integers. */
export function toJson(reference: string, runs: Runs) {
  const short = (dtype) => (value) =>
    dtype === 'float32' ? `${Number(value.toPrecision(9))}` : `${value}`;
  const spell = (each) => ({ ...each, data: Array.from(valuesOf(each), short(each.dtype)) });
  return `${JSON.stringify({ reference, runs: mapTensors(runs, spell) })}\n`;
}

export function readFrozen() {
  const names = readdirSync(FOLDER).filter((name) => name.endsWith('.siskin'));
  return names.sort().map((name) => {
    const json = readFileSync(new URL(name.replace(/siskin$/, 'json'), FOLDER), 'utf8');
    const runs: Runs = mapTensors(JSON.parse(json).runs, (t) => tensor(t.dtype, t.shape, t.data));
    return { name, file: Uint8Array.from(readFileSync(new URL(name, FOLDER))), runs };
  });
}

export async function differenceFrom(runs: Runs, file: Uint8Array, options = {}) {
  const model = await load(file, { worker: false, threads: 1, ...options });
  try {
    const runner = runs.length > 1 ? model.stream() : model;
    for (const { inputs, outputs } of runs) {
      const actual = await runner.run(inputs);
      const difference = outputsDifference(actual, outputs, { rtol: 1e-4, atol: 1e-4 });
      if (difference) return difference;
    }
    return undefined;
  } finally {
    model.dispose();
  }
}

/** The fields of the schema's `Model` that few files fill, by number. */
const LISTS = { variables: 3, sparse_weights: 7 };
const READINESS = 6;

function partsOfModel(file: Uint8Array) {
  const graph = Buffer.from(file.subarray(64));
  const model = graph.readUInt32LE(0);
  const layout = model - graph.readInt32LE(model);
  const placeOf = (field: number) => {
    const isListed = 4 + 2 * field < graph.readUInt16LE(layout);
    const offset = isListed ? graph.readUInt16LE(layout + 4 + 2 * field) : 0;
    return offset && model + offset;
  };
  const lengthAt = (place: number) =>
    place && graph.readUInt32LE(place + graph.readUInt32LE(place));
  const filled = Object.keys(LISTS).filter((name) => lengthAt(placeOf(LISTS[name])) > 0);
  const readiness = placeOf(READINESS) && graph[placeOf(READINESS)];
  return [...filled, `readiness=${readiness}`].map((name) => `Model.${name}`);
}

function primitivesIn({ nodes }): string[] {
  return nodes.flatMap(({ op, attributes }) => [
    op,
    ...Object.entries(attributes).flatMap(([name, value]) => {
      if (value?.nodes) return primitivesIn(value);
      // Casts alone stand for the names of the data types.
      const isMember = op === 'Cast' || !['to', 'dtype', 'name'].includes(name);
      return typeof value === 'string' && isMember ? [`${op}.${name}=${value}`] : [];
    }),
  ]);
}

/** Such as "Unary", "Unary.kind=Exp" and "Model.variables". */
export async function featuresOf(file: Uint8Array) {
  const graph = await inspect(file, { worker: false, stage: 'lowered' });
  return [...new Set([...primitivesIn(graph), ...partsOfModel(file)])];
}
