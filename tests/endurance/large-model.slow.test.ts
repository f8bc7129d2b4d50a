import { appendFile, mkdtemp, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { open } from '../api/setups.ts';
import { decode, encode } from '../support/onnx-schema.ts';
import { node, writeModel } from '../support/onnx-writer.ts';

const [LAYERS, WIDTH] = [24, 4096];
const LAYER_BYTES = 4 * WIDTH * WIDTH;

const folder = await mkdtemp(join(tmpdir(), 'siskin-large-'));
afterAll(() => rm(folder, { recursive: true }));

function varint(value: number): number[] {
  return value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))];
}

/** Layer i moves each element i + 1 places on. Every other weight is 2^-40, so none is sparse. */
function* layers() {
  const weights = new Float32Array(WIDTH * WIDTH);
  for (let i = 0; i < LAYERS; i++) {
    weights.fill(2 ** -40);
    for (let row = 0; row < WIDTH; row++) weights[row * WIDTH + ((row + i + 1) % WIDTH)] = 1;
    yield new Uint8Array(weights.buffer);
  }
}

const graph = {
  inputs: { x0: ['float32', ['rows', WIDTH]] },
  nodes: Array.from({ length: LAYERS }, (_, i) => node('MatMul', [`x${i}`, `w${i}`], `x${i + 1}`)),
  outputs: { [`x${LAYERS}`]: 'float32' },
};

/** The start of a length-delimited field of protobuf, whose last `rest` bytes follow. */
const field = (number: number, start: number[], rest = 0) => [
  8 * number + 2,
  ...varint(start.length + rest),
  ...start,
];

test('a model of 1.5 GB loads from a file and runs', async () => {
  // The graph's fields come last in the file, so the weights can be written one at a time.
  const path = join(folder, 'model.onnx');
  const heads = Array.from({ length: LAYERS }, (_, i) => {
    const dimsAndType = [8, ...varint(WIDTH), 8, ...varint(WIDTH), 16, 1];
    const name = field(8, [...Buffer.from(`w${i}`)]);
    return field(5, [...dimsAndType, ...name, ...field(9, [], LAYER_BYTES)], LAYER_BYTES);
  });
  const { graph: fields, ...rest } = decode('Model', writeModel(graph));
  const start = [...encode('Graph', fields)];
  const size = heads.flat().length + LAYERS * LAYER_BYTES;
  function* parts() {
    yield Uint8Array.of(...encode('Model', rest), ...field(7, start, size));
    for (const weights of layers()) yield* [Uint8Array.from(heads.shift()), weights];
  }
  await writeFile(path, parts());

  const model = await open(path);
  const moved = (LAYERS * (LAYERS + 1)) / 2;
  const x0 = Float32Array.from({ length: WIDTH }, (_, i) => 1 + i / WIDTH);
  // A second copy takes the engine past 3 GB.
  for (const each of [model, await open(path)]) {
    const { data } = (await each.run({ x0 }))[`x${LAYERS}`];
    const errors = x0.map((value, i) => Math.abs(data[(i + moved) % WIDTH] - value));
    expect(Math.max(...errors)).toBeLessThan(1e-5);
  }
}, 600_000);

test('external data may lie more than 2 GB into their file', async () => {
  const [path, dataPath] = [join(folder, 'far.onnx'), join(folder, 'far.bin')];
  const external = { location: 'far.bin', offset: 2 ** 31 + 8 };
  await writeFile(dataPath, '');
  await truncate(dataPath, external.offset);
  await appendFile(dataPath, new Uint8Array(Float32Array.of(10, 20).buffer));
  const file = writeModel({
    inputs: { x: ['float32', [2]] },
    initializers: { w: { dtype: 'float32', shape: [2], external } },
    nodes: [node('Add', ['x', 'w'], 'y')],
    outputs: { y: 'float32' },
  });
  await writeFile(path, file);
  expect([...(await (await open(path)).run({ x: [1, 2] })).y.data]).toEqual([11, 22]);
}, 600_000);
