import { expect, test } from '@jest/globals';
import { fromImage, toImageData } from 'siskin/image';
import { tensorDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { vector } from '../support/tensors.ts';

const random = new Random(3);
const picture = (width, height, channels = 4) => ({
  width,
  height,
  data: Uint8Array.from({ length: width * height * channels }, () => random.int(0, 255)),
});
const grey = (width, ...data) => ({
  width,
  height: data.length / width,
  data: Uint8Array.from(data),
});
const plane = ({ data }) => [...data.subarray(0, data.length / 3)];

test.each([
  [11, 7],
  [40, 50],
  [23, 17],
])("resizing to %i×%i is onnxruntime's linear Resize", async (width, height) => {
  const source = picture(23, 17, 3);
  const mean = [0.485, 0.456, 0.406];
  const std = [0.229, 0.224, 0.225];
  const x = {
    dtype: 'float32',
    shape: [1, 17, 23, 3],
    data: Float32Array.from(source.data, (byte, i) => (byte / 255 - mean[i % 3]) / std[i % 3]),
  };
  const bytes = writeModel({
    inputs: { x: ['float32', x.shape] },
    initializers: { sizes: vector('int64', [1, 3, height, width]) },
    nodes: [
      node('Transpose', ['x'], 'planes', { perm: [0, 3, 1, 2] }),
      node('Resize', ['planes', '', '', 'sizes'], 'nchw', { mode: 'linear' }),
      node('Transpose', ['nchw'], 'nhwc', { perm: [0, 2, 3, 1] }),
    ],
    outputs: { nchw: 'float32', nhwc: 'float32' },
  });
  const [expected] = await runOracle(bytes, [{ x }]);
  for (const layout of ['nchw', 'nhwc']) {
    const tensor = fromImage(source, { width, height, layout, mean, std });
    expect(tensorDifference(tensor, expected[layout], { rtol: 0, atol: 2e-5 })).toBeUndefined();
  }
});

test('contain adds black bars, and cover crops, around the centre', () => {
  const source = grey(4, 1, 2, 3, 4, 5, 6, 7, 8);
  const boxed = fromImage(source, { width: 4, height: 4, fit: 'contain', dtype: 'int8' });
  expect(plane(boxed).map((level) => level + 128)).toEqual([
    0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0,
  ]);
  expect(boxed.placement).toEqual({ x: 0, y: 1, width: 4, height: 2 });
  const cropped = fromImage(source, { width: 2, height: 2, fit: 'cover', dtype: 'uint8' });
  expect(plane(cropped)).toEqual([2, 3, 6, 7]);
  expect(cropped.placement).toEqual({ x: -1, y: 0, width: 4, height: 2 });
});

test.each([{}, { layout: 'nhwc', mean: 0.5, std: [0.5, 0.25, 2] }, { dtype: 'int8' }])(
  '%j goes there and back',
  (options) => {
    const source = picture(9, 5);
    const { dtype: _, ...format } = options;
    const { data, width, height } = toImageData(fromImage(source, options), format);
    expect([width, height]).toEqual([9, 5]);
    expect([...data]).toEqual([...source.data].map((byte, i) => (i % 4 === 3 ? 255 : byte)));
  },
);

test('a mask becomes grey pixels', () => {
  const { data } = toImageData({
    dtype: 'float32',
    shape: [1, 1, 2, 1],
    data: Float32Array.of(0.2, 7),
  });
  expect([...data]).toEqual([51, 51, 51, 255, 255, 255, 255, 255]);
});

test.each([
  ['5 values', () => fromImage({ width: 2, height: 2, data: new Uint8Array(5) })],
  ['must be bytes', () => fromImage({ width: 1, height: 1, data: new Float32Array(4) })],
  ['"fit"', () => fromImage(picture(2, 2), { fit: 'tile' })],
  ['"std"', () => fromImage(picture(2, 2), { std: [1, 0, 1] })],
  ['no option "size"', () => fromImage(picture(2, 2), { size: 4 })],
  [
    'give a layout',
    () => toImageData({ dtype: 'uint8', shape: [1, 3, 5, 3], data: new Uint8Array(45) }),
  ],
])('a mistake is named: %s', (text, call) => {
  expect(call).toThrow(
    expect.objectContaining({ code: 'INVALID_INPUT', message: expect.stringContaining(text) }),
  );
});
