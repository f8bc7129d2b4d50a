const HEADER_BYTES = 64;

/** Writes the header's checksum as docs/siskin-format.md defines it. */
export function withChecksum(file: Uint8Array): Uint8Array {
  const copy = Uint8Array.from(file);
  const sums = new BigUint64Array(4);
  for (const word of new Uint32Array(copy.buffer, HEADER_BYTES)) {
    sums[0] += BigInt(word);
    for (let i = 1; i < 4; i++) sums[i] += sums[i - 1];
  }
  copy.set(new Uint8Array(sums.buffer), 32);
  return copy;
}
