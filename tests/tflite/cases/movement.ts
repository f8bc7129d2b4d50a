import { covering, fixed, floats, given, like, numbers, one, reals } from './case.ts';

const EXACT = { steps: 0 };

/** The cases for one type, with lists that are constant or that come with the run. */
function moves(dtype, list) {
  const data = (...shape) => reals(dtype, shape, -9, 20);
  const y = like(data());
  const move = (op, operands, options = {}, count = 1) =>
    one(op, operands, Array(count).fill(y), options, EXACT);
  const strided = (begin, end, strides, StridedSlice = {}) =>
    move('STRIDED_SLICE', [data(4, 5, 6), list(begin), list(end), list(strides)], { StridedSlice });
  return [
    move('RESHAPE', [data(2, 3, 4), list([4, -1])]),
    move('RESHAPE', [data(2, 3, 4)], { Reshape: { newShape: [6, 4] } }),
    move('RESHAPE', [data(1, 1)], { Reshape: { newShape: [0] } }),
    move('SQUEEZE', [data(1, 3, 1, 2)], { Squeeze: {} }),
    move('SQUEEZE', [data(1, 3, 1, 2)], { Squeeze: { squeezeDims: [-2] } }),
    move('EXPAND_DIMS', [data(2, 3), list(-1)]),
    move('EXPAND_DIMS', [data(2, 3), list([1])]),
    move('TRANSPOSE', [data(2, 3, 4, 5), list([2, 0, -1, 1])]),
    move('CONCATENATION', [data(2, 3), data(2, 1), data(2, 4)], { Concatenation: { axis: -1 } }),
    move('PACK', [data(2, 3), data(2, 3)], { Pack: { valuesCount: 2, axis: -2 } }),
    move('UNPACK', [data(2, 3, 4)], { Unpack: { num: 3, axis: 1 } }, 3),
    move('SPLIT', [list(-1), data(2, 6)], { Split: { numSplits: 3 } }, 3),
    move('SPLIT_V', [data(7, 2), list([2, -1, 1]), list(0)], { SplitV: { numSplits: 3 } }, 3),
    move('SLICE', [data(4, 5, 6), list([1, 0, 2]), list([2, -1, 3])]),
    move('SLICE', [data(4, 5), list([1, 5], 'int64'), list([-1, 0], 'int64')]),
    strided([1, -1, 0], [3, 0, 99], [1, -2, 4]),
    strided([1, 2, 3], [2, 3, 4], [1, -1, 2], { beginMask: 2, endMask: 6 }),
    strided([-1, 1], [0, 4], [1, 1], { shrinkAxisMask: 1 }),
    strided([1, 0, 0, 2], [3, 0, 0, 3], [1, 1, 1, 1], {
      ellipsisMask: 2,
      newAxisMask: 4,
      shrinkAxisMask: 8,
    }),
    strided([0, 2, 0], [0, 3, 0], [1, 1, 1], {
      newAxisMask: 1,
      shrinkAxisMask: 2,
      ellipsisMask: 4,
    }),
    strided([0, -99, 0], [4, -199, 6], [1, -1, 1]),
    strided([1, 2, 1], [2, 3, 4], [1, 1, 2], { offset: true }),
    move('REVERSE_V2', [data(2, 3, 4), list([1, 2])]),
    move('PAD', [
      data(2, 3, 2),
      list([
        [1, 0],
        [2, 3],
        [0, 1],
      ]),
    ]),
    move('PADV2', [
      data(2, 3),
      list(
        [
          [1, 0],
          [2, 3],
        ],
        'int64',
      ),
      data(),
    ]),
    ...[0, 1].map((mode) =>
      move(
        'MIRROR_PAD',
        [
          data(3, 4),
          list([
            [2, 1],
            [0, 3],
          ]),
        ],
        { MirrorPad: { mode } },
      ),
    ),
    move('DILATE', [data(3, 4), list([2, 3]), data()]),
    move('TILE', [data(2, 3), list([2, 3])]),
    move('BROADCAST_TO', [data(3, 1), list([2, 3, 4])]),
    move('FILL', [list([2, 3]), data()]),
    one(
      'ZEROS_LIKE',
      [numbers(dtype === 'int8' ? 'int64' : dtype, [2, 3])],
      dtype === 'int8' ? 'int64' : dtype,
    ),
    move('SPACE_TO_DEPTH', [data(2, 4, 6, 3)], { SpaceToDepth: { blockSize: 2 } }),
    move('DEPTH_TO_SPACE', [data(2, 2, 3, 18)], { DepthToSpace: { blockSize: 3 } }),
    move('SPACE_TO_BATCH_ND', [
      data(2, 5, 4, 3),
      list([2, 3]),
      list([
        [1, 0],
        [0, 2],
      ]),
    ]),
    move('SPACE_TO_BATCH_ND', [data(2, 5, 3), list([3]), list([[1, 0]])]),
    move('BATCH_TO_SPACE_ND', [
      data(12, 3, 2, 3),
      list([2, 3]),
      list([
        [1, 0],
        [0, 2],
      ]),
    ]),
    move('BATCH_TO_SPACE_ND', [data(6, 2, 3), list([3]), list([[1, 1]])]),
    move(
      'GATHER',
      [
        data(4, 5, 2),
        list([
          [3, 0],
          [1, 1],
        ]),
      ],
      { Gather: { axis: -2 } },
    ),
    move('GATHER', [data(2, 3, 5, 2), list([[[4, 0]], [[1, 2]]], 'int64')], {
      Gather: { axis: 2, batchDims: 1 },
    }),
    move(
      'GATHER',
      [
        data(2, 5),
        list([
          [4, 0, 1],
          [1, 2, 2],
        ]),
      ],
      { Gather: { axis: 1, batchDims: -1 } },
    ),
    move('GATHER_ND', [
      data(4, 5, 2),
      list([
        [3, 0],
        [1, 4],
        [0, 2],
      ]),
    ]),
    move('DYNAMIC_UPDATE_SLICE', [data(4, 5, 3), data(2, 2, 3), list([1, 9, 1])]),
    move('DYNAMIC_UPDATE_SLICE', [data(4, 5), data(4, 1), list([-3, 2])]),
    move('DYNAMIC_UPDATE_SLICE', [data(4), data(4), list([1])]),
  ];
}

function plain(dtype) {
  const data = (...shape) => numbers(dtype, shape);
  return [
    one('REVERSE_SEQUENCE', [data(3, 2, 5), given([5, 0, 3])], dtype, {
      ReverseSequence: { seqDim: 2, batchDim: 0 },
    }),
    one('REVERSE_SEQUENCE', [data(4, 2, 3), given([2, 4], 'int64')], dtype, {
      ReverseSequence: { seqDim: 0, batchDim: 1 },
    }),
    one('MATRIX_DIAG', [data(2, 3)], dtype),
    one('MATRIX_SET_DIAG', [data(2, 3, 5), data(2, 3)], dtype),
    one('MATRIX_SET_DIAG', [data(4, 2), data(2)], dtype),
    ...[-1, 0, 1].map((axis) =>
      one(
        'ONE_HOT',
        [
          given([
            [0, 3],
            [-1, 4],
          ]),
          fixed(4),
          data(),
          data(),
        ],
        dtype,
        { OneHot: { axis } },
      ),
    ),
    one('SCATTER_ND', [given([[1], [3], [1]]), data(3, 2), fixed([5, 2])], dtype),
    one(
      'SCATTER_ND',
      [
        given([
          [1, 0],
          [2, 2],
        ]),
        data(2),
        given([3, 3]),
      ],
      dtype,
    ),
    one(
      'SPARSE_TO_DENSE',
      [
        given([
          [0, 1],
          [2, 2],
        ]),
        fixed([3, 4]),
        data(2),
        data(),
      ],
      dtype,
    ),
    one('SPARSE_TO_DENSE', [given([1, 3]), given([5]), data(), data()], dtype),
    one('WHERE', [numbers(dtype, [3, 4], 0, 1)], 'int64'),
    one('UNIQUE', [given([3, 1, 3, 7, 1, 0], dtype)], [dtype, 'int32'], { Unique: {} }),
  ];
}

const segments = ['float32', 'int32'].flatMap((dtype) => [
  one('SEGMENT_SUM', [numbers(dtype, [5, 2]), given([0, 0, 1, 2, 2])], dtype),
  ...['SUM', 'PROD', 'MAX', 'MIN'].flatMap((kind) => [
    one(
      `UNSORTED_SEGMENT_${kind}`,
      [numbers(dtype, [5, 2]), given([3, 0, -1, 3, 1]), fixed(5)],
      dtype,
    ),
    one(
      `UNSORTED_SEGMENT_${kind}`,
      [
        numbers(dtype, [2, 2, 3]),
        given([
          [1, 0],
          [1, 1],
        ]),
        given([2]),
      ],
      dtype,
    ),
  ]),
]);

export const MOVEMENT = [
  ...moves('float32', fixed),
  ...moves('int8', fixed),
  ...moves('int32', given),
  ...['float32', 'int32', 'int64', 'uint8'].flatMap(plain),
  ...segments,
  one(
    'CONCATENATION',
    [reals('uint8', [2, 3]), reals('uint8', [1, 3], -1, 1)],
    covering('uint8', -1.5, 2),
    { Concatenation: {} },
  ),
  one('WHERE', [numbers('bool', [2, 3, 2])], 'int64'),
  ...['int32', 'int64'].flatMap((dtype) => [
    one('SHAPE', [floats([2, 3, 1])], dtype, { Shape: { outType: dtype === 'int32' ? 2 : 4 } }),
    one('BROADCAST_ARGS', [given([3, 1, 2], dtype), given([4, 1, 5, 1], dtype)], dtype),
    one('RANGE', [given(9, dtype), given(-2, dtype), given(-3, dtype)], dtype),
  ]),
  one('RANGE', [fixed(0.5, 'float32'), given(3, 'float32'), fixed(0.75, 'float32')], 'float32'),
  one('RANK', [floats([2, 3, 1])], 'int32'),
  one('BITCAST', [floats([2, 3])], 'int32'),
  one('BITCAST', [numbers('uint32', [2, 3], 0, 1e6)], 'int16'),
  one('BITCAST', [numbers('int16', [3, 2])], 'uint32'),
];
