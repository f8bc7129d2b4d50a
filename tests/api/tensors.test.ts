import { describe, expect, test } from '@jest/globals';
import { getFloat16, setFloat16 } from '@petamoriken/float16';
import { Random } from '../support/random.ts';
import { DTYPES } from '../support/tensors.ts';
import { addModel, identityModel } from './models.ts';
import { expectAdds, expectFailure, open, SETUPS } from './setups.ts';

describe.each(SETUPS)('$name', ({ options }) => {
  async function echo(dtype, shape, x) {
    const model = await open(identityModel(dtype, shape), options);
    return (await model.run({ x })).y;
  }

  test.each(Object.keys(DTYPES).filter((dtype) => dtype !== 'string'))(
    '%s crosses both ways',
    async (dtype) => {
      const { array } = DTYPES[dtype];
      const perByte = { 4: 2, 2: 4 }[/\d+/.exec(dtype)?.[0]] ?? 1;
      const bytes = Uint8Array.from({ length: 3 * array.BYTES_PER_ELEMENT }, (_, i) =>
        dtype === 'bool' ? i % 2 : 37 * i + 1,
      );
      const x = { dtype, shape: [3 * perByte], data: new array(bytes.buffer) };
      const y = await echo(dtype, ['n'], x);
      expect([y.dtype, y.shape, y.data.constructor.name]).toEqual([dtype, x.shape, array.name]);
      expect([...new Uint8Array(y.data.buffer)]).toEqual([...bytes]);
    },
  );

  test.each([
    ['a bare array', [2, 2], Float32Array.of(1, 2, 3, 4), [2, 2]],
    ['a bare array for one open dimension', ['batch', 2], [1, 2, 3, 4], [2, 2]],
    ['no dtype', ['m', 'n'], { shape: [1, 4], data: [1, 2, 3, 4] }, [1, 4]],
    ['no shape', [4], { dtype: 'float32', data: [1, 2, 3, 4] }, [4]],
    ['a view', [4], Float32Array.of(9, 1, 2, 3, 4, 9).subarray(1, 5), [4]],
  ])('%s will do', async (_, declared, x, shape) => {
    const y = await echo('float32', declared, x);
    expect([y.shape, [...y.data]]).toEqual([shape, [1, 2, 3, 4]]);
  });

  test('scalars, empty tensors and high ranks keep their shapes', async () => {
    const scalar = await echo('int64', [], 7);
    expect([scalar.shape, [...scalar.data]]).toEqual([[], [7n]]);
    const empty = await echo('float32', ['m', 'n'], { shape: [0, 3], data: new Float32Array() });
    expect([empty.shape, empty.data.length]).toEqual([[0, 3], 0]);
    const shape = [1, 2, 1, 1, 1, 1, 1, 1, 1, 1];
    expect((await echo('float32', shape, { shape, data: [1, 2] })).shape).toEqual(shape);
  });

  test.each([
    ['float32', [0.1, Number.NaN], [Math.fround(0.1), Number.NaN]],
    ['int64', [2 ** 53 - 1, -(2n ** 63n)], [2n ** 53n - 1n, -(2n ** 63n)]],
    ['int64', Int32Array.of(-1, 2), [-1n, 2n]],
    ['int8', [-128, 127n], [-128, 127]],
    ['uint8', Uint8ClampedArray.of(0, 255), [0, 255]],
    ['uint8', Buffer.from([1, 2]), [1, 2]],
    ['bool', [true, 0], [1, 0]],
    // The patterns below are from the formats' definitions.
    ['bfloat16', [1 + 2 ** -8, -(1 + 3 * 2 ** -8)], [0x3f80, 0xbf82]],
    ['float8e4m3fn', [448, -(2 ** -9)], [0x7e, 0x81]],
    ['float8e4m3fnuz', [240, -0], [0x7f, 0]],
    ['float8e5m2', [57344, Number.NEGATIVE_INFINITY], [0x7b, 0xfc]],
    ['float8e5m2fnuz', [1, Number.NaN], [0x40, 0x80]],
    ['float8e8m0', [1, 0.25], [127, 125]],
    ['float4e2m1', [6, -0.5], [0x97]],
    ['int4', [-8, 3], [0x38]],
    ['uint2', [1, 3], [0b1101]],
  ])('%s takes %O', async (dtype, data, expected) => {
    expect([...(await echo(dtype, [2], { shape: [2], data })).data]).toEqual(expected);
  });

  test('numbers round to float16 as IEEE 754 has it', async () => {
    const random = new Random(16);
    const values = Array.from(
      { length: 4000 },
      () => random.int(-8192, 8192) * 2 ** random.int(-38, 5),
    );
    const view = new DataView(new ArrayBuffer(2));
    const expected = values.map((value) => {
      setFloat16(view, 0, value);
      return getFloat16(view, 0);
    });
    const actual = Array.from((await echo('float16', ['n'], values)).data, (bits) => {
      view.setUint16(0, bits);
      return getFloat16(view, 0);
    });
    expect(actual).toEqual(expected);
  });

  (globalThis.Float16Array ? test : test.skip)('float16 takes a Float16Array', async () => {
    const { data } = await echo('float16', [2], Float16Array.of(9, 1, -2).subarray(1));
    expect([...data]).toEqual([0x3c00, 0xc000]);
  });

  test.each([
    ['int32', [1, 1.5], /1\.5 at index 1/],
    ['uint8', [256, 0], /256 at index 0/],
    ['uint32', [0, -1], /-1 at index 1/],
    ['int64', [2 ** 53, 0], /index 0/],
    ['int64', [0, 2n ** 63n], /index 1/],
    ['bool', Uint8Array.of(1, 2), /2 at index 1/],
    ['float32', [1, '2'], /"2" at index 1/],
    ['float32', [[1], [2]], /an Array at index 0/],
    ['float32', Float64Array.of(1, 2), /Float64Array.*float32/],
    ['float8e4m3fn', [1, 500], /500 at index 1/],
    ['int4', [1, 2], /needs a shape/],
  ])('%s refuses %O', async (dtype, x, words) => {
    await expectFailure(echo(dtype, [2], x), 'INVALID_INPUT', '"x"', words);
  });

  const b = [1, 2];
  test.each([
    ['a missing name', { b }, /"a" is missing/],
    ['an unknown name', { a: b, b, c: b }, /no input "c".*"a", "b"/],
    ['another dtype', { a: { dtype: 'int32', data: Int32Array.of(1, 2) }, b }, /int32.*float32/],
    ['another rank', { a: { shape: [1, 2], data: b }, b }, /"a".*\[1,2\].*\[n\]/],
    ['too little data', { a: { shape: [3], data: b }, b }, /"a"/],
    ['too much data', { a: { shape: [1], data: b }, b }, /"a"/],
    ['a negative size', { a: { shape: [-2], data: b }, b }, /"a".*\[-2\]/],
    ['a size that is 2 in 32 bits', { a: { shape: [2 ** 32 + 2], data: b }, b }, /4294967298/],
    ['dims in place of shape', { a: { dims: [2], data: b }, b }, /"dims"/],
    ['no data', { a: { shape: [2] }, b }, /"a" has undefined as its data/],
    ['null', { a: null, b }, /"a" has null/],
    ['an array of inputs', [b, b], /must be an object/],
  ])('%s is INVALID_INPUT, and the next run works', async (_, inputs, words) => {
    const model = await open(addModel, options);
    await expectFailure(model.run(inputs), 'INVALID_INPUT', words);
    await expectAdds(model);
  });

  test('a detached array is refused, and is not taken for an empty one', async () => {
    const x = Float32Array.of(1, 2);
    structuredClone(x, { transfer: [x.buffer] });
    await expectFailure(echo('float32', ['n'], x), 'INVALID_INPUT', /"x".*detached/);
    expect((await echo('float32', ['n'], new Float32Array())).shape).toEqual([0]);
  });

  test('an array whose length wraps in 32 bits is LIMIT_EXCEEDED', async () => {
    await expectFailure(echo('uint8', ['n'], new Uint8Array(2 ** 32)), 'LIMIT_EXCEEDED', '"x"');
  });

  test('a length that does not decide the shape is refused', async () => {
    await expectFailure(echo('float32', ['m', 'n'], [1, 2]), 'INVALID_INPUT', /"x".*shape/);
  });

  test.each(['__proto__', 'constructor', 'then'])('"%s" is a name like any other', async (name) => {
    const taking = await open(identityModel('float32', [1], name, 'y'), options);
    expect([...(await taking.run({ [name]: [5] })).y.data]).toEqual([5]);
    await expectFailure(taking.run({}), 'INVALID_INPUT', 'missing');

    const giving = await open(identityModel('float32', [1], 'x', name), options);
    const results = await giving.run({ x: [5] });
    expect(Object.keys(results)).toEqual([name]);
    expect([...results[name].data]).toEqual([5]);
    expect(Object.getPrototypeOf(results)).toBe(Object.prototype);
  });
});
