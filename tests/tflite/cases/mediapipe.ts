// LiteRT has no kernel for these, so each case brings what is expected.
import { MEDIAPIPE } from '../mediapipe.ts';
import { constant, floats, given, numbers, one } from './case.ts';

function custom(op, operands, options) {
  const results = MEDIAPIPE[op](operands, options);
  const stored = Array.isArray(options) ? Int32Array.from(options) : options;
  const expected = Object.fromEntries(results.map((result, i) => [`y${i}`, result]));
  return {
    ...one(
      op,
      operands,
      results.map(() => 'float32'),
      { custom: stored },
    ),
    expected,
  };
}

const matrix = given(
  [
    [
      [0.9, -0.4, 7, 1.2],
      [0.3, 1.1, 7, -0.7],
      [0, 0, 1, 0],
      [0, 0, 0, 1],
    ],
  ],
  'float32',
);

export const CUSTOM = [
  ...[1, 2].flatMap((padding) => [
    custom(
      'Convolution2DTransposeBias',
      [floats([2, 4, 5, 3]), constant(floats([2, 4, 3, 3])), constant(floats([2]))],
      [padding, 2, 3],
    ),
    custom('MaxPoolingWithArgmax2D', [numbers('float32', [2, 6, 8, 3])], [padding, 2, 2, 2, 2, 0]),
    custom('MaxPoolingWithArgmax2D', [numbers('float32', [1, 7, 8, 3])], [padding, 1, 2, 3, 4, 0]),
  ]),
  custom(
    'MaxUnpooling2D',
    [floats([2, 3, 4, 2]), floats([2, 3, 4, 2], [0, 6])],
    [1, 3, 2, 3, 2, 0],
  ),
  ...[0, 1.5].map((target_rotation_radians) =>
    custom('Landmarks2TransformMatrix', [floats([1, 9, 3], [0, 20])], {
      left_rotation_idx: 2,
      right_rotation_idx: 7,
      subset_idxs: [1, 2, 4, 7, 8],
      target_rotation_radians,
      output_width: 6,
      output_height: 4,
      scale_x: 1.5,
      scale_y: 2,
    }),
  ),
  ...[2, 3].map((axes) => custom('TransformLandmarks', [floats([1, 5, axes]), matrix], {})),
  custom('TransformTensorBilinear', [floats([1, 6, 5, 3]), matrix], {
    output_height: 7,
    output_width: 6,
  }),
];
