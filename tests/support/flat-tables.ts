// Writes FlatBuffers by their fields' numbers, for files that no converter would make.
import { Builder } from 'flatbuffers';

/** A table is a list of fields. Each is undefined, a text, or a pair of a kind and a value. */
export type Table = (undefined | string | [kind: string, value: unknown])[];

/** A table that occurs twice is written once. `parts` go first, which spares deep recursion. */
export function writeFlat(root: Table, parts: Table[] = []): Uint8Array {
  const out = new Builder();
  const written = new Map<Table, number>();
  const list = (items, add, width = 4) => {
    out.startVector(width, items.length, width);
    for (const item of items.toReversed()) add.call(out, item);
    return out.endVector();
  };
  const outside = {
    table: writeTable,
    tables: (tables) => list(tables.map(writeTable), out.addOffset),
    texts: (texts) =>
      list(
        texts.map((text) => out.createString(text)),
        out.addOffset,
      ),
    floats: (numbers) => list(numbers, out.addFloat32),
    ints: (numbers) => list(numbers, out.addInt32),
    longs: (numbers) => list(numbers.map(BigInt), out.addInt64, 8),
  };
  const inside = {
    byte: out.addFieldInt8,
    short: out.addFieldInt16,
    int: out.addFieldInt32,
    long: out.addFieldInt64,
    float: out.addFieldFloat32,
  };

  function writeTable(fields: Table): number {
    if (written.has(fields)) return written.get(fields);
    const offsets = fields.map((field) =>
      typeof field === 'string' ? out.createString(field) : outside[field?.[0]]?.(field[1]),
    );
    out.startObject(fields.length);
    for (const [i, field] of fields.entries()) {
      if (offsets[i]) out.addFieldOffset(i, offsets[i], 0);
      else if (field) inside[field[0]].call(out, i, field[1], null);
    }
    written.set(fields, out.endObject());
    return written.get(fields);
  }

  for (const part of parts) writeTable(part);
  out.finish(writeTable(root));
  return out.asUint8Array().slice();
}
