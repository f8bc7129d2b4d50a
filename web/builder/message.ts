// Writes Protocol Buffers as a tree of pieces, so that a weight is copied only into the whole.
import { allocate } from '../engine/index.ts';

type Piece = Uint8Array | number[] | Message;

function varint(value: number): number[] {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest)];
}

const encoder = new TextEncoder();

export class Message {
  length = 0;
  readonly #pieces: Piece[] = [];

  integer(field: number, value: number): this {
    return this.#append([...varint(field << 3), ...varint(value)]);
  }

  float(field: number, value: number): this {
    return this.#append([
      ...varint((field << 3) | 5),
      ...new Uint8Array(Float32Array.of(value).buffer),
    ]);
  }

  /** Adds a field for each text, list of bytes or finished message. */
  add(field: number, values: readonly (string | Piece)[]): this {
    for (const value of values) {
      const piece = typeof value === 'string' ? encoder.encode(value) : value;
      this.#append([...varint((field << 3) | 2), ...varint(piece.length)]).#append(piece);
    }
    return this;
  }

  toBytes(): Uint8Array {
    const bytes = allocate('uint8', this.length) as unknown as Uint8Array;
    this.#copy(bytes, 0);
    return bytes;
  }

  #append(piece: Piece): this {
    this.#pieces.push(piece);
    this.length += piece.length;
    return this;
  }

  #copy(into: Uint8Array, start: number): void {
    let at = start;
    for (const piece of this.#pieces) {
      if (piece instanceof Message) piece.#copy(into, at);
      else into.set(piece, at);
      at += piece.length;
    }
  }
}
