// MediaPipe's custom operators, element by element, as its documentation and kernels define them.
import { elementCount } from '../support/tensors.ts';

const filled = (shape: number[]) => ({
  dtype: 'float32',
  shape,
  data: new Float32Array(elementCount(shape)),
});

/** Every index into a tensor of the shape, in row-major order. */
const indices = ([size, ...rest]: number[]): number[][] =>
  size === undefined
    ? [[]]
    : Array.from({ length: size }, (_, i) => indices(rest).map((tail) => [i, ...tail])).flat();

const placeOf = ({ shape }, index: number[]) =>
  index.reduce((place, i, axis) => place * shape[axis] + i, 0);
const isInside = ({ shape }, index: number[]) =>
  index.every((i, axis) => i >= 0 && i < shape[axis]);
const at = (tensor, ...index: number[]) =>
  isInside(tensor, index) ? tensor.data[placeOf(tensor, index)] : 0;

function tabulate(shape: number[], element: (...index: number[]) => number) {
  const result = filled(shape);
  result.data.set(indices(shape).map((index) => element(...index)));
  return result;
}

const mapPoint = ({ data: m }, x: number, y: number) => [
  m[0] * x + m[1] * y + m[3],
  m[4] * x + m[5] * y + m[7],
];

const turned = ([x, y]: number[], angle: number) => [
  x * Math.cos(angle) - y * Math.sin(angle),
  x * Math.sin(angle) + y * Math.cos(angle),
];

function Landmarks2TransformMatrix([landmarks], options) {
  const point = (i) => [at(landmarks, 0, i, 0), at(landmarks, 0, i, 1)];
  const [left, right] = [options.left_rotation_idx, options.right_rotation_idx].map(point);
  const angle =
    options.target_rotation_radians - Math.atan2(right[1] - left[1], right[0] - left[0]);
  const upright = options.subset_idxs.map((i) => turned(point(i), angle));
  const [low, high] = [Math.min, Math.max].map((extreme) =>
    [0, 1].map((axis) => extreme(...upright.map((each) => each[axis]))),
  );
  const center = turned([(low[0] + high[0]) / 2, (low[1] + high[1]) / 2], -angle);
  const { output_width: width, output_height: height } = options;
  const across = turned([(options.scale_x * (high[0] - low[0])) / width, 0], -angle);
  const down = turned([0, (options.scale_y * (high[1] - low[1])) / height], -angle);
  const row = (i) => [
    across[i],
    down[i],
    0,
    center[i] - (across[i] * width + down[i] * height) / 2,
  ];
  const rows = [row(0), row(1), [0, 0, 1, 0], [0, 0, 0, 1]];
  return [tabulate([1, 4, 4], (_, i, j) => rows[i][j])];
}

function TransformLandmarks([points, matrix]) {
  const moved = (i) => mapPoint(matrix, at(points, 0, i, 0), at(points, 0, i, 1));
  return [tabulate(points.shape, (_, i, axis) => moved(i)[axis] ?? at(points, 0, i, axis))];
}

function TransformTensorBilinear([image, matrix], options) {
  const [, height, width, channels] = image.shape;
  const shape = [1, options.output_height, options.output_width, channels];
  const sample = (_, row, column, channel) => {
    const [x, y] = mapPoint(matrix, column + 0.5, row + 0.5).map((place) => place - 0.5);
    if (x < 0 || y < 0 || x > width - 1 || y > height - 1) return 0;
    return indices([2, 2]).reduce((sum, [i, j]) => {
      const [top, left] = [Math.floor(y) + i, Math.floor(x) + j];
      return (
        sum + (1 - Math.abs(y - top)) * (1 - Math.abs(x - left)) * at(image, 0, top, left, channel)
      );
    }, 0);
  };
  return [tabulate(shape, sample)];
}

const SAME = 1;
const paddingOf = (outputs, stride, window, inputs) =>
  Math.max(Math.trunc(((outputs - 1) * stride + window - inputs) / 2), 0);

function MaxPoolingWithArgmax2D([x], [padding, strideW, strideH, windowW, windowH]) {
  const [batch, height, width, channels] = x.shape;
  const count = (size, stride, window) =>
    Math.ceil((padding === SAME ? size : size - window + 1) / stride);
  const shape = [batch, count(height, strideH, windowH), count(width, strideW, windowW), channels];
  const best = (n, row, column, channel) => {
    const top = row * strideH - paddingOf(shape[1], strideH, windowH, height);
    const left = column * strideW - paddingOf(shape[2], strideW, windowW, width);
    const cells = indices([windowH, windowW]).map(([i, j]) => {
      const index = [n, top + i, left + j, channel];
      return isInside(x, index) ? at(x, ...index) : -Infinity;
    });
    return [Math.max(...cells), cells.indexOf(Math.max(...cells)) + 0.1];
  };
  return [0, 1].map((part) => tabulate(shape, (...index) => best(...index)[part]));
}

function MaxUnpooling2D([x, places], [, strideW, strideH, windowW, windowH]) {
  const [batch, height, width, channels] = x.shape;
  const y = filled([batch, height * windowH, width * windowW, channels]);
  for (const [n, row, column, channel] of indices(x.shape)) {
    const place = Math.trunc(at(places, n, row, column, channel));
    const index = [
      n,
      row * strideH + Math.trunc(place / windowW),
      column * strideW + (place % windowW),
      channel,
    ];
    y.data[placeOf(y, index)] = at(x, n, row, column, channel);
  }
  return [y];
}

function Convolution2DTransposeBias([x, weights, bias], [padding, strideW, strideH]) {
  const [outputs, ...window] = weights.shape;
  const strides = [strideH, strideW];
  const cuts = strides.map((stride, i) =>
    padding === SAME ? Math.max(window[i] - ((x.shape[i + 1] - 1) % stride) - 1, 0) : 0,
  );
  const sizes = strides.map((stride, i) => stride * (x.shape[i + 1] - 1) + window[i] - cuts[i]);
  const sum = (n, row, column, output) =>
    indices(x.shape.slice(1)).reduce(
      (total, [i, j, channel]) => {
        const tap = [row + (cuts[0] >> 1) - i * strideH, column + (cuts[1] >> 1) - j * strideW];
        return total + at(x, n, i, j, channel) * at(weights, output, ...tap, channel);
      },
      at(bias, output),
    );
  return [tabulate([x.shape[0], ...sizes, outputs], sum)];
}

/** Each takes a list of tensors and the options, and gives a list of tensors. */
export const MEDIAPIPE = {
  Convolution2DTransposeBias,
  Landmarks2TransformMatrix,
  MaxPoolingWithArgmax2D,
  MaxUnpooling2D,
  TransformLandmarks,
  TransformTensorBilinear,
};
