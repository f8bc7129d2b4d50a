// Brings a file into pieces, without holding up the page and without leaving garbage.
import { orAbort } from '../client/abort.ts';
import { asSiskinError } from '../engine/index.ts';
import type { FileBytes } from '../engine/stored-file.ts';
import { classOf } from './describe.ts';

const PIECE_BYTES = 2 ** 20;
const PIECES_PER_TASK = 2;
const READ_BYTES = 2 ** 18;

/** Unlike a timer, a message is not throttled in a hidden tab. */
const nextTask = () =>
  new Promise<void>((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(0);
  });

function newPiece(): Uint8Array {
  try {
    // The engine frees a piece by shrinking it.
    const buffer = new ArrayBuffer(PIECE_BYTES, { maxByteLength: PIECE_BYTES });
    return new Uint8Array(buffer, 0, PIECE_BYTES);
  } catch (cause) {
    throw asSiskinError(cause, 'OUT_OF_MEMORY', 'could not allocate memory for the file');
  }
}

async function append(file: FileBytes, bytes: Uint8Array, signal: AbortSignal | undefined) {
  const { pieces } = file;
  for (let at = 0; at < bytes.length; ) {
    const start = file.size % PIECE_BYTES;
    if (start === 0) pieces.push(newPiece());
    const part = bytes.subarray(at, at + PIECE_BYTES - start);
    pieces.at(-1)?.set(part, start);
    at += part.length;
    file.size += part.length;
    if (file.size % (PIECES_PER_TASK * PIECE_BYTES) === 0) await orAbort(nextTask(), signal);
  }
}

export async function copyInPieces({ pieces }: FileBytes, signal?: AbortSignal) {
  const copy: FileBytes = { pieces: [], size: 0, borrowed: false };
  for (const piece of pieces) await append(copy, piece, signal);
  return copy;
}

/** Each chunk lasts until the next is asked for, as a stream of bytes fills the same buffer. */
function readerOf(stream: ReadableStream<Uint8Array>) {
  try {
    const reader = stream.getReader({ mode: 'byob' });
    const next = (last?: Uint8Array) =>
      reader.read(new Uint8Array((last?.buffer as ArrayBuffer) ?? new ArrayBuffer(READ_BYTES)));
    return { reader, next };
  } catch {
    const reader = stream.getReader();
    return { reader, next: () => reader.read() };
  }
}

export async function readInPieces(
  stream: ReadableStream<Uint8Array>,
  onLoaded: (bytes: number) => void,
  signal?: AbortSignal,
): Promise<FileBytes> {
  const file: FileBytes = { pieces: [], size: 0, borrowed: false };
  const { reader, next } = readerOf(stream);
  try {
    for (let chunk: Uint8Array | undefined; ; ) {
      const { done, value } = await orAbort<ReadableStreamReadResult<Uint8Array>>(
        next(chunk),
        signal,
      );
      if (done) return file;
      if (classOf(value) !== 'Uint8Array') throw new Error('its body is not made of bytes');
      chunk = value;
      await append(file, chunk, signal);
      onLoaded(file.size);
    }
  } catch (error) {
    reader.cancel().catch(() => {});
    throw error;
  }
}
