// A model's file stays outside WebAssembly's memory, in pieces, so that each can be freed once the
// engine has copied it in. A load then needs little more memory than the weights.

/** All pieces have one length, so the last may go on past the end. */
export interface FileBytes {
  pieces: Uint8Array[];
  /** It outlasts the transfer of the pieces. */
  size: number;
  /** Whether the bytes are the caller's, and so must be neither transferred nor freed. */
  borrowed: boolean;
}

export const inOnePiece = (bytes: Uint8Array, borrowed: boolean): FileBytes => ({
  pieces: [bytes],
  size: bytes.length,
  borrowed,
});

export const buffersOf = ({ pieces }: FileBytes) =>
  pieces.map(({ buffer }) => buffer as ArrayBuffer);

/**
 * Frees a buffer now, as a worker's small heap is seldom collected. Chromium holds on to one that
 * came in a message even when it is detached, but not to the pages of one that shrinks.
 */
export function discard(buffer: ArrayBuffer): void {
  if (buffer.resizable) buffer.resize(0);
  else buffer.transfer?.(0);
}

/** A file as bindings/files.cc reads it. */
export class StoredFile {
  readonly size: number;
  readonly #pieces: (Uint8Array | undefined)[];
  readonly #pieceSize: number;
  readonly #borrowed: boolean;
  readonly #isNeededAgain: () => boolean;
  /** For each piece, how many of the bytes that the engine has announced it has yet to read. */
  readonly #unread: number[];

  constructor({ pieces, size, borrowed }: FileBytes, isNeededAgain = () => true) {
    this.size = size;
    this.#pieces = [...pieces];
    this.#pieceSize = pieces[0]?.length ?? 0;
    this.#borrowed = borrowed;
    this.#isNeededAgain = isNeededAgain;
    this.#unread = pieces.map(() => 0);
  }

  announce(offset: number, size: number): void {
    if (this.#isNeededAgain()) return;
    this.#forEachPart(offset, size, (index, _, length) => {
      (this.#unread[index] as number) += length;
    });
  }

  read(offset: number, into: Uint8Array): void {
    let at = 0;
    this.#forEachPart(offset, into.length, (index, start, length) => {
      into.set((this.#pieces[index] as Uint8Array).subarray(start, start + length), at);
      at += length;
      const unread = this.#unread[index] as number;
      if (unread === length) this.#freePiece(index);
      else if (unread > 0) this.#unread[index] = unread - length;
    });
  }

  free(): void {
    for (const index of this.#pieces.keys()) this.#freePiece(index);
  }

  #freePiece(index: number): void {
    const piece = this.#pieces[index];
    this.#pieces[index] = undefined;
    if (piece && !this.#borrowed) discard(piece.buffer as ArrayBuffer);
  }

  #forEachPart(
    offset: number,
    size: number,
    visit: (index: number, start: number, length: number) => void,
  ): void {
    for (let at = offset; at < offset + size; ) {
      const start = at % this.#pieceSize;
      const length = Math.min(this.#pieceSize - start, offset + size - at);
      visit((at - start) / this.#pieceSize, start, length);
      at += length;
    }
  }
}

/** The files of one request. The engine enters null for external data that it wants. */
export class RequestFiles {
  readonly file: StoredFile;
  readonly external = new Map<string, StoredFile | null | false>();

  constructor(file: FileBytes, external: Map<string, FileBytes | false>) {
    // A request that lacks external data comes again, with the same file.
    const lacksData = () => this.wanted().length > 0;
    this.file = new StoredFile(file, lacksData);
    for (const [location, bytes] of external) {
      this.external.set(location, bytes && new StoredFile(bytes, lacksData));
    }
  }

  wanted(): string[] {
    return [...this.external.keys()].filter((location) => this.external.get(location) === null);
  }

  free(): void {
    for (const each of [this.file, ...this.external.values()]) if (each) each.free();
  }
}
