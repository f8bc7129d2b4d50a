// The most that one core does with 128-bit vectors: twelve independent fused multiply-adds in a
// loop that touches no memory. The module is so small that it is written out here.

const SUMS = 12;
const TRIPS = 2_000_000;

const [LOOP, END, BRANCH_IF, GET, SET, TEE, CONSTANT, SUBTRACT] = [
  0x03, 0x0b, 0x0d, 0x20, 0x21, 0x22, 0x41, 0x6b,
];
const [I32, V128, NO_RESULT] = [0x7f, 0x7b, 0x40];
const SPLAT = [0xfd, 0x11];
const MULTIPLY_ADD = [0xfd, 0x85, 0x02];
const ADD = [0xfd, 0xe4, 0x01];
const FIRST_LANE = [0xfd, 0x1b, 0];

const sized = (bytes: number[]) => [(bytes.length & 127) | 128, bytes.length >> 7, ...bytes];

/** `run(trips, bits)`. Local 2 is a factor, and those after it are the sums. */
function loopModule(): Uint8Array<ArrayBuffer> {
  const sums = Array.from({ length: SUMS }, (_, i) => 3 + i);
  const body = [
    ...[1, SUMS + 1, V128],
    ...[2, ...sums].flatMap((at) => [GET, 1, CONSTANT, at, SUBTRACT, ...SPLAT, SET, at]),
    ...[LOOP, NO_RESULT],
    ...sums.flatMap((sum) => [GET, 2, GET, 2, GET, sum, ...MULTIPLY_ADD, SET, sum]),
    ...[GET, 0, CONSTANT, 1, SUBTRACT, TEE, 0, BRANCH_IF, 0, END],
    ...[GET, 2, ...sums.flatMap((sum) => [GET, sum, ...ADD]), ...FIRST_LANE, END],
  ];
  return Uint8Array.from([
    ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    ...[1, ...sized([1, 0x60, 2, I32, I32, 1, I32])],
    ...[3, ...sized([1, 0])],
    ...[7, ...sized([1, 3, ...new TextEncoder().encode('run'), 0, 0])],
    ...[10, ...sized([1, ...sized(body)])],
  ]);
}

/** In GFLOP/s. */
export async function measureLimit(): Promise<number> {
  const { instance } = await WebAssembly.instantiate(loopModule());
  const run = instance.exports.run as (trips: number, bits: number) => number;
  const one = 0x3f800000;
  let fastest = Number.POSITIVE_INFINITY;
  for (let round = 0; round < 150; round++) {
    const start = performance.now();
    run(TRIPS, one);
    fastest = Math.min(fastest, performance.now() - start);
  }
  return (TRIPS * SUMS * 8) / fastest / 1e6;
}
