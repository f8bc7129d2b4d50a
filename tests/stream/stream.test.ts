import { readFile } from 'node:fs/promises';
import { describe, expect, test } from '@jest/globals';
import { findModel } from '../../scripts/models/catalog.ts';
import { fetchModel } from '../../scripts/models/fetch.ts';
import { expectFailure, open } from '../api/setups.ts';
import { outputsDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { loadOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';

/** Adds x to a total, `trips` times. `y` is the total as it was, and shares its memory. */
const adder = (dimension = 2) =>
  writeModel({
    inputs: { x: ['float32', [dimension]], total: ['float32', [dimension]], trips: ['int64', []] },
    nodes: [
      node('Identity', ['total'], 'y'),
      node('Loop', ['trips', '', 'total'], 'next', {
        body: {
          inputs: { i: ['int64', []], go: ['bool', []], sum: 'float32' },
          nodes: [node('Identity', ['go'], 'on'), node('Add', ['sum', 'x'], 'more')],
          outputs: { on: 'bool', more: 'float32' },
        },
      }),
    ],
    outputs: { y: 'float32', next: 'float32' },
  });
const carry = { total: 'next' };
const ONCE = { x: [1, 2], trips: 1 };
const totalOf = async (stream) => [...(await stream.state()).total.data];

describe.each([true, false])('a stream with worker: %s', (worker) => {
  test('runs Silero VAD as ONNX Runtime does with the state passed by hand', async () => {
    const bytes = await readFile(await fetchModel(findModel('silero-vad-v5')));
    const oracle = await loadOracle(bytes);
    const model = await open(bytes, { worker });
    for (const batch of [1, 3]) {
      const stream = model.stream({ carry: { state: 'stateN' } });
      const random = new Random(batch);
      let state = random.tensor('float32', [2, batch, 128], [0, 0]);
      for (let i = 0; i < 6; i++) {
        const inputs = {
          input: random.tensor('float32', [batch, 576]),
          sr: scalar('int64', 16000),
        };
        const { output, stateN } = await oracle.run({ ...inputs, state });
        expect(
          outputsDifference(await stream.run(inputs), { output }, { atol: 1e-5 }),
        ).toBeUndefined();
        state = stateN;
      }
      expect(outputsDifference(await stream.state(), { state }, { rms: 1e-4 })).toBeUndefined();
    }
    await oracle.dispose();
  });

  test('serves overlapping calls in order, apart from other streams', async () => {
    const model = await open(adder(), { worker });
    const [first, second] = [
      model.stream({ carry }),
      model.stream({ carry, initial: { total: [5, 5] } }),
    ];
    const calls = [
      first.run(ONCE),
      second.run(ONCE),
      first.run(ONCE),
      first.state(),
      first.reset(),
      first.run(ONCE, { outputs: ['next'] }),
    ];
    const pair = (...values) => vector('float32', values);
    expect(await Promise.all(calls)).toEqual([
      { y: pair(0, 0) },
      { y: pair(5, 5) },
      { y: pair(1, 2) },
      { total: pair(2, 4) },
      undefined,
      { next: pair(1, 2) },
    ]);
    second.reset({ total: [7, 8] });
    expect(await totalOf(second)).toEqual([7, 8]);
    second.reset();
    expect(await totalOf(second)).toEqual([5, 5]);
  });

  test.each(['batch', null])('takes an open dimension (%s) from the other inputs', async (name) => {
    const type = ['float32', [name, 2]];
    const bytes = writeModel({
      inputs: { x: type, total: type },
      nodes: [node('Add', ['total', 'x'], 'next')],
      outputs: { next: type },
    });
    const model = await open(bytes, { worker });
    for (const x of [tensor('float32', [1, 2], [1, 2]), tensor('float32', [2, 2], [1, 2, 3, 4])]) {
      const stream = model.stream({ carry });
      expect(await stream.run({ x })).toEqual({});
      expect(await stream.state()).toEqual({ total: x });
    }
  });

  test('starts a dimension that grows at 0', async () => {
    const type = ['int32', ['n']];
    const bytes = writeModel({
      inputs: { x: type, total: type },
      nodes: [node('Concat', ['total', 'x'], 'next', { axis: 0 })],
      outputs: { next: 'int32' },
    });
    const stream = (await open(bytes, { worker })).stream({ carry });
    expect(await totalOf(stream)).toEqual([]);
    for (const x of [[1], [2, 3], [4]]) await stream.run({ x });
    expect(await totalOf(stream)).toEqual([1, 2, 3, 4]);
  });

  test('keeps its state through a refusal and an abort', async () => {
    const stream = (await open(adder(), { worker })).stream({ carry });
    await stream.run(ONCE);
    await expectFailure(stream.run({ ...ONCE, x: [1, 2, 3] }), 'INVALID_INPUT');
    await expectFailure(stream.run({ ...ONCE, total: [1, 2] }), 'INVALID_INPUT', 'carried');
    await expectFailure(stream.reset({ total: [1] }), 'INVALID_INPUT', '"total"');
    await expectFailure(stream.reset({ x: [1, 2] }), 'INVALID_INPUT', 'does not carry');
    await expectFailure(
      stream.run({ ...ONCE, trips: 1e12 }, { signal: AbortSignal.timeout(20) }),
      'ABORTED',
    );
    expect(await totalOf(stream)).toEqual([1, 2]);
  });

  test('counts a run exactly if its promise is fulfilled, however late the abort', async () => {
    const stream = (await open(adder(), { worker })).stream({ carry });
    let fulfilled = 0;
    for (let i = 0; i < 20; i++) {
      const controller = new AbortController();
      const run = stream.run(ONCE, { signal: controller.signal });
      controller.abort();
      fulfilled += await run.then(
        () => 1,
        () => 0,
      );
    }
    expect(await totalOf(stream)).toEqual([fulfilled, 2 * fulfilled]);
  });

  test('refuses names, types and shapes that do not fit', async () => {
    const model = await open(adder(), { worker });
    await expectFailure(() => model.stream({ carry: { sum: 'next' } }), 'INVALID_INPUT', '"sum"');
    await expectFailure(() => model.stream({ carry: { total: 'sum' } }), 'INVALID_INPUT', '"sum"');
    await expectFailure(model.stream({ carry: { trips: 'y' } }).state(), 'INVALID_INPUT', 'int64');
    await expectFailure(
      model.stream({ carry, initial: { total: [1] } }).run(ONCE),
      'INVALID_INPUT',
      '"total"',
    );
  });

  test('ends with its disposal, or with its model', async () => {
    const model = await open(adder(), { worker });
    const [first, second] = [model.stream({ carry }), model.stream({ carry })];
    const pending = [first, second].map((stream) =>
      expectFailure(stream.run({ ...ONCE, trips: 1e12 }), 'DISPOSED'),
    );
    first.dispose();
    await pending[0];
    await model.run({ ...ONCE, total: [0, 0] });
    model.dispose();
    await pending[1];
    await expectFailure(second.state(), 'DISPOSED');
  });
});

test('runSync writes into arrays, and a wrong one leaves the state', async () => {
  const stream = (await open(adder(), { worker: false })).stream({ carry });
  const y = new Float32Array(2);
  stream.runSync(ONCE);
  await expectFailure(
    () => stream.runSync(ONCE, { into: { y: new Float32Array(3) } }),
    'INVALID_INPUT',
  );
  stream.runSync(ONCE, { into: { y } });
  expect([...y]).toEqual([1, 2]);
  stream.reset();
  expect([...stream.runSync(ONCE).y.data]).toEqual([0, 0]);
  const pending = stream.run({ ...ONCE, trips: 1e12 }, { signal: AbortSignal.timeout(5) });
  await expectFailure(() => stream.runSync(ONCE), 'INVALID_INPUT', 'pending');
  await expectFailure(pending, 'ABORTED');
});
