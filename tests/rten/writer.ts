// Writes version 1 .rten files by the schema's field numbers, for what rten-convert cannot make.
import { Builder } from 'flatbuffers';

/** A table is a list of fields. Each is undefined, a text, or a pair of a kind and a value. */
type Table = (undefined | string | [kind: string, value: unknown])[];

function writeTable(out: Builder, fields: Table): number {
  const list = (items, add) => {
    out.startVector(4, items.length, 4);
    for (const item of items.toReversed()) add.call(out, item);
    return out.endVector();
  };
  const offsets = fields.map((field) => {
    if (typeof field === 'string') return out.createString(field);
    const [kind, value] = field ?? [];
    if (kind === 'table') return writeTable(out, value);
    if (kind === 'tables')
      return list(
        value.map((each) => writeTable(out, each)),
        out.addOffset,
      );
    if (kind === 'floats') return list(value, out.addFloat32);
    return kind === 'ints' ? list(value, out.addInt32) : 0;
  });
  out.startObject(fields.length);
  for (const [i, field] of fields.entries()) {
    const add = { byte: out.addFieldInt8, int: out.addFieldInt32, float: out.addFieldFloat32 };
    if (offsets[i]) out.addFieldOffset(i, offsets[i], 0);
    else if (field) add[field[0]].call(out, i, field[1], null);
  }
  return out.endObject();
}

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

export function writeRten(main: Table): Uint8Array {
  const out = new Builder();
  out.finish(
    writeTable(out, [
      ['int', 1],
      ['table', main],
    ]),
  );
  return out.asUint8Array().slice();
}
