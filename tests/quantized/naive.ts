// Integer products as their definitions read.
import { elementCount, tensor } from '../support/tensors.ts';

const entry = (list, index) => (list ? list.data[index % list.data.length] : 0);

/** Every coordinate of a shape, in row-major order. */
const places = (shape: number[]) =>
  shape.reduce(
    (all, size) => all.flatMap((place) => Array.from({ length: size }, (_, i) => [...place, i])),
    [[]],
  );

/** `b` is one matrix, or one for each of `a`'s. */
export function matMulInteger({ a, b, aZero, bZero }) {
  const [rows, depth] = a.shape.slice(-2);
  const columns = b.shape.at(-1);
  const shape = [...a.shape.slice(0, -1), columns];
  const sums = new Int32Array(elementCount(shape));
  for (let row = 0; row * columns < sums.length; row++) {
    const matrix = b.shape.length > 2 ? Math.floor(row / rows) * depth * columns : 0;
    const left = a.data.subarray(row * depth);
    const leftZero = entry(aZero, row);
    for (let column = 0; column < columns; column++) {
      const rightZero = entry(bZero, column);
      let sum = 0;
      for (let k = 0; k < depth; k++)
        sum += (left[k] - leftZero) * (b.data[matrix + k * columns + column] - rightZero);
      sums[row * columns + column] = sum;
    }
  }
  return { dtype: 'int32', shape, data: sums };
}

export function convInteger({ a, b, aZero, bZero }, { strides, dilations, pads, group }) {
  const [batch, channels, ...sizes] = a.shape;
  const [outputs, inputs, ...kernel] = b.shape;
  const spatial = sizes.map((size, i) => {
    const padded = size + pads[i] + pads[i + sizes.length];
    return Math.floor((padded - (kernel[i] - 1) * dilations[i] - 1) / strides[i]) + 1;
  });
  const taps = places(kernel);
  // For each output pixel and tap, the input's pixel, or -1 in the padding.
  const windows = places(spatial).map((pixel) =>
    taps.map((tap) =>
      sizes.reduce((offset, size, i) => {
        const at = pixel[i] * strides[i] + tap[i] * dilations[i] - pads[i];
        return offset < 0 || at < 0 || at >= size ? -1 : offset * size + at;
      }, 0),
    ),
  );
  const [area, leftZero] = [elementCount(sizes), entry(aZero, 0)];
  const sums = places([batch, outputs]).flatMap(([image, output]) => {
    const first = image * channels + Math.floor(output / (outputs / group)) * inputs;
    const rightZero = entry(bZero, output);
    return windows.map((window) => {
      let sum = 0;
      for (let c = 0; c < inputs; c++) {
        for (const [tap, at] of window.entries()) {
          if (at < 0) continue;
          const weight = b.data[(output * inputs + c) * taps.length + tap] - rightZero;
          sum += (a.data[(first + c) * area + at] - leftZero) * weight;
        }
      }
      return sum;
    });
  });
  return tensor('int32', [batch, outputs, ...spatial], sums);
}
