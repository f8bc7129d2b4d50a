// Writes version 1 .rten files by the schema's field numbers, for what rten-convert cannot make.
import { type Table, writeFlat } from '../support/flat-tables.ts';

const entry = (name: string, role: number, fields: Table): Table => [
  name,
  ['byte', role],
  ['table', fields],
];

/** `attributes` is the number of their table, and its fields. */
export const operation = (name, operator, inputs, outputs, attributes?: [number, Table]) =>
  entry(name, 1, [
    ['byte', operator],
    attributes && ['byte', attributes[0]],
    attributes && ['table', attributes[1]],
    ['ints', inputs],
    ['ints', outputs],
  ]);

export const floatWeight = (name: string, shape: number[], values: number[]) =>
  entry(name, 2, [
    ['ints', shape],
    ['byte', 1],
    ['table', [['floats', values]]],
  ]);

/** A float32 weight whose data follow the graph, in a file of version 2. */
export const laterWeight = (name: string, shape: number[], offset: bigint) =>
  entry(name, 2, [['ints', shape], undefined, undefined, ['short', 1], ['long', offset]]);

export const variable = (name: string, dtype?: 'int32' | 'float32') =>
  entry(name, 3, [undefined, dtype && ['byte', dtype === 'int32' ? 0 : 1]]);

export const shapedVariable = (name: string, dtype: string, shape: number[]) =>
  entry(name, 3, [
    ['tables', shape.map((size) => [['int', size]])],
    ['byte', dtype === 'int32' ? 0 : 1],
  ]);

export const graph = (entries: Table[], inputs: number[], outputs: number[]): Table => [
  ['tables', entries],
  ['ints', inputs],
  ['ints', outputs],
];

export const writeRten = (main: Table, parts: Table[] = []) =>
  writeFlat(
    [
      ['int', 1],
      ['table', main],
    ],
    parts,
  );
