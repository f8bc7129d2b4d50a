// A file of several megabytes is held in pieces, which are freed as the engine reads them.
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { convert } from 'siskin';
import { node, writeModel } from '../support/onnx-writer.ts';
import { expectFailure, open } from './setups.ts';

const LENGTH = 700_001;
const PLACES = [0, 262_143, 262_144, 524_288, LENGTH - 1];

/** Element i is `first` + i. */
const counting = (first: number) => ({
  dtype: 'float32',
  shape: [LENGTH],
  data: new Float32Array(LENGTH).map((_, i) => first + i),
});
const COUNTING_FILE = new Uint8Array(counting(0).data.buffer);
const inFile = (skipped: number) => ({
  dtype: 'float32',
  shape: [LENGTH - skipped],
  external: { location: 'counting.bin', offset: 4 * skipped },
});

const pick = (table: string, index = 'at') => node('Gather', [table, index], `${table}s`);
const inputs = { at: ['int64', ['n']] };
const valuesOf = (outputs) => Object.values(outputs).map(({ data }) => [...data]);
const from = (first: number, places = PLACES) => places.map((place) => first + place);

const branch = (name: string, first: number) => ({
  initializers: { [name]: counting(first) },
  nodes: [pick(name)],
  outputs: { [`${name}s`]: 'float32' },
});

// The weights are read in another order than the file has them.
const model = writeModel({
  inputs: { ...inputs, flag: ['bool', []] },
  initializers: { a: counting(1), unused: counting(0), b: counting(2) },
  nodes: [
    pick('b'),
    pick('a'),
    node('Constant', [], 'c', { value: counting(3) }),
    pick('c'),
    node('If', ['flag'], 'chosen', { then_branch: branch('d', 4), else_branch: branch('e', 5) }),
  ],
  outputs: { as: 'float32', bs: 'float32', cs: 'float32', chosen: 'float32' },
});

function inUnevenChunks(bytes: Uint8Array) {
  let at = 0;
  const pull = (controller) => {
    controller.enqueue(bytes.subarray(at, at + 999_983));
    at += 999_983;
    if (at >= bytes.length) controller.close();
  };
  return new Response(new ReadableStream({ pull }));
}

afterEach(() => jest.restoreAllMocks());

describe.each([{ worker: true }, { worker: false }])('with worker: $worker', (where) => {
  test.each(
    Object.entries({
      bytes: () => model,
      'a Blob': () => new Blob([model]),
      'a stream of uneven chunks': () => inUnevenChunks(model),
      'a .siskin file': async () => new Response(await convert(new Blob([model]))),
    }),
  )('weights, constants and branches come whole from %s', async (_, source) => {
    const loaded = await open(await source(), where);
    const outputs = await loaded.run({ at: PLACES, flag: [false] });
    expect(valuesOf(outputs)).toEqual([1, 2, 3, 5].map((first) => from(first)));
  });

  test('weights may share external bytes, and stand beside some in the file', async () => {
    const mixed = writeModel({
      inputs,
      initializers: { a: counting(7), b: inFile(0), c: inFile(1), d: inFile(0) },
      nodes: ['a', 'b', 'c', 'd'].map((table) => pick(table)),
      outputs: { as: 'float32', bs: 'float32', cs: 'float32', ds: 'float32' },
    });
    const externalData = { 'counting.bin': new Blob([COUNTING_FILE]) };
    const loaded = await open(new Blob([mixed]), { ...where, externalData });
    const at = PLACES.slice(0, -1);
    expect(valuesOf(await loaded.run({ at }))).toEqual(
      [7, 0, 1, 0].map((first) => from(first, at)),
    );
  });

  test("a buffer of the caller's that can shrink is left alone", async () => {
    const own = new Uint8Array(new ArrayBuffer(model.length, { maxByteLength: model.length }));
    own.set(model);
    await open(own, where);
    expect(Buffer.compare(own, model)).toBe(0);
  });
});

test('weights leave the download as they are read, and the rest when the load ends', async () => {
  const probed = writeModel({
    opset: { '': 17, test: 1 },
    inputs,
    initializers: { a: counting(0), unused: counting(0) },
    nodes: [pick('a'), node('test.Probe', ['as'], 'probed')],
    outputs: { probed: 'float32' },
  });
  const { mock } = jest.spyOn(ArrayBuffer.prototype, 'resize');
  let freedHalfway: number | undefined;
  const outputs = (infos) => {
    freedHalfway ??= mock.calls.length;
    return infos;
  };
  const customOps = { 'test.Probe': { outputs, run: (tensors) => tensors } };
  await open(new Blob([probed]), { worker: false, customOps });
  // Each weight has 2.7 MiB, and a piece 1 MiB. The third piece also holds some of the unused one.
  expect([freedHalfway, mock.calls.length]).toEqual([2, 6]);
});

test('a signal stops the copying of bytes for the worker', async () => {
  const controller = new AbortController();
  const onProgress = () => setImmediate(() => controller.abort());
  await expectFailure(open(model, { signal: controller.signal, onProgress }), 'ABORTED');
});

test('a Response that was read, or is not of bytes, is FETCH_FAILED', async () => {
  const read = new Response(model);
  await read.arrayBuffer();
  await expectFailure(open(read), 'FETCH_FAILED', 'read already');
  const ofText = new ReadableStream({ pull: (controller) => controller.enqueue('text') });
  await expectFailure(open(new Response(ofText)), 'FETCH_FAILED', 'not made of bytes');
});
