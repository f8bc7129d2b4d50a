// Faults in the data that would trap, or reach outside a tensor, if nothing checked them.
import { describe, expect, test } from '@jest/globals';
import { identityModel } from '../api/models.ts';
import { expectFailure, open, SETUPS } from '../api/setups.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { tensor, vector } from '../support/tensors.ts';

const LOWEST = { int32: -(2n ** 31n), int64: -(2n ** 63n) };

const binary = (op: string, dtype, attributes = {}) =>
  writeModel({
    inputs: { a: [dtype, ['n']], b: [dtype, ['n']] },
    nodes: [node(op, ['a', 'b'], 'y', attributes)],
    outputs: { y: dtype },
  });

/** Each with the shape of its one index, and whether it takes updates. */
const INDEXERS = [
  ['Gather', [1], false],
  ['GatherElements', [1], false],
  ['GatherND', [1, 1], false],
  ['ScatterElements', [1], true],
  ['ScatterND', [1, 1], true],
];

describe.each(SETUPS)('$name', ({ options }) => {
  // The long ones are shared among threads.
  describe.each([1, 100_000])('in the last of %d elements', (length) => {
    test.each(Object.keys(LOWEST))('a division of %s that would trap fails', async (dtype) => {
      const ending = (last) => {
        const filled = vector(dtype, Array(length).fill(1));
        filled.data[length - 1] = dtype === 'int64' ? BigInt(last) : Number(last);
        return filled;
      };
      const [lowest, minusOne, zero] = [LOWEST[dtype], -1, 0].map(ending);
      const lastOf = ({ y }) => Number(y.data.at(-1));
      const divide = await open(binary('Div', dtype), { ...options, threads: 2 });
      await expectFailure(divide.run({ a: lowest, b: minusOne }), 'RUN_FAILED', 'overflows');
      await expectFailure(divide.run({ a: lowest, b: zero }), 'RUN_FAILED', 'by zero');
      expect(lastOf(await divide.run({ a: lowest, b: lowest }))).toBe(1);
      for (const fmod of [0, 1]) {
        const rest = await open(binary('Mod', dtype, { fmod }), { ...options, threads: 2 });
        await expectFailure(rest.run({ a: lowest, b: zero }), 'RUN_FAILED', 'by zero');
        expect(lastOf(await rest.run({ a: lowest, b: minusOne }))).toBe(0);
      }
    });
  });

  test.each(INDEXERS)('%s refuses an index out of range', async (op, shape, updates) => {
    const file = writeModel({
      inputs: { at: ['int64', shape] },
      initializers: { x: vector('float32', [10, 20, 30]), update: vector('float32', [7]) },
      nodes: [node(op, updates ? ['x', 'at', 'update'] : ['x', 'at'], 'y')],
      outputs: { y: 'float32' },
    });
    const model = await open(file, options);
    const run = (index) => model.run({ at: tensor('int64', shape, [index]) });
    for (const index of [3, -4, 2 ** 30, 2 ** 32, -(2 ** 32), LOWEST.int64, -LOWEST.int64 - 1n]) {
      await expectFailure(run(index), 'RUN_FAILED', /index/);
    }
    expect([...(await run(-1)).y.data]).toEqual(updates ? [10, 20, 7] : [30]);
  });

  test('a result of 4 GB or more is refused, also where its size wraps to a small one', async () => {
    const file = writeModel({
      inputs: { a: ['float32', ['m', 1]], b: ['float32', [1, 'n']] },
      nodes: [node('MatMul', ['a', 'b'], 'y')],
      outputs: { y: 'float32' },
    });
    const model = await open(file, options);
    for (const length of [2 ** 15, 2 ** 15 + 1, 2 ** 16]) {
      const a = new Float32Array(length);
      await expectFailure(model.run({ a, b: a }), 'LIMIT_EXCEEDED');
    }
    expect([...(await model.run({ a: [2], b: [3] })).y.data]).toEqual([6]);
  });

  test('bytes that are no UTF-8 come out as TextDecoder reads them', async () => {
    const bytes = Buffer.from([0x61, 0xff, 0x62, 0xe2, 0x82]);
    const file = Buffer.from(
      writeModel({
        inputs: { at: ['int64', [1]] },
        initializers: { words: vector('string', ['12345']) },
        nodes: [node('Gather', ['words', 'at'], 'y')],
        outputs: { y: 'string' },
      }),
    );
    bytes.copy(file, file.indexOf('12345'));
    const { y } = await (await open(file, options)).run({ at: [0] });
    expect([...y.data]).toEqual([new TextDecoder().decode(bytes)]);
  });

  test('text comes back as it went in, or as TextEncoder mends it', async () => {
    const model = await open(identityModel('string', ['n']), options);
    const tail = 'and enough after it for the fast decoder';
    const texts = ['\0', `a\0\0${tail}\0`, `\ufeff${tail}`, '🐦', `\ud800${tail}`, 'a\udc00b'];
    const { y } = await model.run({ x: texts });
    expect([...y.data]).toEqual(texts.map((text) => text.toWellFormed()));
  });
});
