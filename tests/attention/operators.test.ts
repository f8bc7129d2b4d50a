// Attention and the fused operators of com.microsoft, on seeded shapes and options, against ONNX Runtime.
import { expect, test } from '@jest/globals';
import { runOnOracle, runOperator } from '../operators/single.ts';
import { outputsDifference } from '../support/compare.ts';
import { float, floats } from '../support/onnx-writer.ts';
import { Random } from '../support/random.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';

class Choices extends Random {
  batch = this.int(1, 2);
  groups = this.int(1, 3);
  queries = this.pick([1, 1, 2, 3, 7, 14, 27]);
  past = this.pick([0, 1, 5, 40]);
  size = this.pick([1, 3, 8, 13, 36]);

  floats = (...shape: number[]) => this.tensor('float32', shape);
  maybe = (value) => (this.chance() ? value : undefined);
  flag = () => this.pick([undefined, 0, 1]);
  narrowed = (shape: number[]) => shape.map((size) => this.pick([size, size, 1]));
}

function onnxAttention(r: Choices) {
  const { batch, groups, queries, size } = r;
  const heads = groups * r.pick([1, 1, 3, 5]);
  const [fresh, valueSize, isFlat] = [r.pick([queries, 9]), r.pick([size, 5, 40]), r.chance()];
  const past = r.maybe(r.past);
  const keys = fresh + (past ?? 0);
  const operand = (count, rows, each) =>
    isFlat ? r.floats(batch, rows, count * each) : r.floats(batch, count, rows, each);
  const maskShape = [...r.narrowed([batch, heads]).slice(r.pick([0, 2])), queries, keys];
  const lengths = past === undefined ? r.maybe(r.tensor('int64', [batch], [1, keys])) : undefined;
  const hasScores = past !== undefined && r.chance(0.3);
  return {
    operands: [
      operand(heads, queries, size),
      operand(groups, fresh, size),
      operand(groups, fresh, valueSize),
      r.maybe(r.tensor(r.pick(['float32', 'bool']), maskShape)),
      past !== undefined && r.floats(batch, groups, past, size),
      past !== undefined && r.floats(batch, groups, past, valueSize),
      lengths,
    ],
    attributes: {
      ...(isFlat && { q_num_heads: heads, kv_num_heads: groups }),
      // The oracle lets a single query see every key.
      is_causal: queries > 1 ? r.flag() : 0,
      scale: r.maybe(float(0.7)),
      softcap: r.maybe(float(1.5)),
      qk_matmul_output_mode: hasScores ? r.int(0, 3) : undefined,
    },
    results: hasScores ? 4 : past === undefined ? 1 : 3,
  };
}

function groupQueryAttention(r: Choices) {
  const { groups, queries, past } = r;
  const batch = queries > 1 && past > 0 ? 1 : r.batch;
  const [heads, size, total] = [groups * r.pick([1, 2, 5]), r.pick([16, 32, 48]), past + queries];
  const [isPacked, rotates, pairs] = [r.chance(), r.chance(), r.pick([8, size / 2])];
  const operand = (count) => r.floats(batch, queries, count * size);
  const room = r.pick([0, 0, queries + 3]);
  // The oracle clears the rows after the new ones, which the specification leaves open.
  const cache = () => {
    const made = r.floats(batch, groups, past + room, size);
    made.data = made.data.map((x, i) => (Math.floor(i / size) % (past + room) < past ? x : 0));
    return made;
  };
  const scores = room === 0 ? r.pick([0, 0, 2]) : 0;
  return {
    operands: [
      ...(isPacked
        ? [operand(heads + 2 * groups), null, null]
        : [heads, groups, groups].map(operand)),
      cache(),
      cache(),
      vector('int32', Array(batch).fill(total - 1)),
      scalar('int32', total),
      rotates && r.floats(80, pairs),
      rotates && r.floats(80, pairs),
      rotates && past > 0 && r.maybe(r.tensor('int64', [batch, queries], [0, 79])),
      r.maybe(r.floats(...r.narrowed([batch, heads]), queries, total)),
      r.chance(0.3) && r.floats(heads),
    ],
    attributes: {
      num_heads: heads,
      kv_num_heads: groups,
      do_rotary: Number(rotates),
      rotary_interleaved: r.flag(),
      scale: r.maybe(float(0.4)),
      softcap: r.maybe(float(2)),
      local_window_size: r.maybe(r.int(1, 12)),
      smooth_softmax: r.flag(),
      qk_output: scores,
    },
    results: scores ? 4 : 3,
  };
}

function padding(r: Choices, keys: number, withStarts: boolean) {
  const { batch, queries } = r;
  const ends = r.tensor('int32', [batch], [1, keys]);
  const bounds = vector('int32', [...ends.data, ...ends.data.map((end) => r.int(0, end - 1))]);
  const flags = r.tensor(
    'int32',
    r.pick([
      [batch, keys],
      [batch, queries, keys],
    ]),
    [0, 1],
  );
  // Where all keys are masked, the scores drown in the mask's value.
  for (let i = 0; i < flags.data.length; i += keys) flags.data[i] = 1;
  return r.pick([null, ends, flags, withStarts ? bounds : ends]);
}

function multiHeadAttention(r: Choices) {
  const { batch, groups: heads, queries, size } = r;
  const form = r.pick(['self', 'past', 'cross', 'projected']);
  const fresh = form === 'cross' || form === 'projected' ? 9 : queries;
  const keys = fresh + (form === 'past' ? r.past : 0);
  const operand = () =>
    form === 'projected'
      ? r.floats(batch, heads, fresh, size)
      : r.floats(batch, fresh, heads * size);
  const cache = () => form === 'past' && r.floats(batch, heads, r.past, size);
  return {
    operands: [
      r.floats(batch, queries, heads * size),
      operand(),
      operand(),
      r.maybe(r.floats(3 * heads * size)),
      padding(r, keys, false),
      r.maybe(r.floats(...r.narrowed([batch, heads]), queries, keys)),
      cache(),
      cache(),
    ],
    attributes: {
      num_heads: heads,
      scale: r.maybe(float(0.4)),
      mask_filter_value: r.maybe(float(-3)),
      unidirectional: fresh === queries ? r.flag() : 0,
    },
    results: form === 'past' ? 3 : 1,
  };
}

function projectingAttention(r: Choices, isQuantized = false) {
  const { batch, groups: heads, queries, size } = r;
  const past = r.maybe(r.floats(2, batch, heads, r.past, size));
  const keys = queries + (past ? r.past : 0);
  const sizes =
    !past && !isQuantized ? r.maybe([size, size, 5].map((each) => each * heads)) : undefined;
  const width = sizes ? sizes[0] + sizes[1] + sizes[2] : 3 * heads * size;
  const unidirectional = r.flag();
  const mask = padding(r, keys, !unidirectional);
  const perColumn = r.pick([[], [width]]);
  const operands = isQuantized
    ? [
        r.tensor('uint8', [batch, queries, 6], [0, 255]),
        r.tensor('int8', [6, width], [-60, 60]),
        r.floats(width),
        scalar('float32', 0.01),
        r.tensor('float32', perColumn, [0.005, 0.01]),
        mask,
        scalar('uint8', 120),
        r.maybe(r.tensor('int8', perColumn, [-3, 3])),
        past,
      ]
    : [
        r.floats(batch, queries, 6),
        r.floats(6, width),
        r.floats(width),
        mask,
        past,
        !past && r.maybe(r.floats(...r.narrowed([batch, heads]), queries, keys)),
      ];
  const attributes = {
    num_heads: heads,
    unidirectional,
    qkv_hidden_sizes: sizes,
    scale: r.maybe(float(0.4)),
  };
  return { operands, attributes, results: past ? 2 : 1 };
}

function rotaryEmbedding(r: Choices) {
  const { batch, groups: heads, queries } = r;
  const turned = r.maybe(4);
  const table = () => r.floats(40, (turned ?? 12) / 2);
  return {
    operands: [
      r.chance() ? r.floats(batch, queries, heads * 12) : r.floats(batch, heads, queries, 12),
      r.tensor('int64', r.pick([[1], [batch, queries]]), [0, 12]),
      table(),
      table(),
    ],
    attributes: {
      interleaved: r.flag(),
      rotary_embedding_dim: turned,
      num_heads: turned ? heads : undefined,
    },
  };
}

function skipNormalization(r: Choices, parameters: number) {
  const shape = [r.batch, r.queries, r.size + 2];
  const optional = Array.from({ length: parameters }, () => r.maybe(r.floats(shape[2])));
  return {
    operands: [
      r.floats(...shape),
      r.floats(...shape.slice(r.int(0, 1))),
      r.floats(shape[2]),
      ...optional,
    ],
    attributes: { epsilon: r.maybe(float(0.1)) },
    results: 4,
    // The oracle leaves the statistics unwritten.
    compared: [0, 3],
  };
}

function embedNormalization(r: Choices) {
  const ids = (most, batch = r.batch) => r.tensor('int32', [batch, r.queries], [0, most]);
  const [size, hasSegments] = [r.size + 2, r.chance()];
  const length = r.int(1, r.queries);
  const mask = Array.from({ length: r.batch * r.queries }, (_, i) => i % r.queries < length);
  return {
    operands: [
      ids(9),
      hasSegments && ids(1),
      r.floats(10, size),
      r.floats(30, size),
      hasSegments && r.floats(2, size),
      r.floats(size),
      r.floats(size),
      r.maybe(tensor('int32', [r.batch, r.queries], mask)),
      r.maybe(ids(29, r.pick([1, r.batch]))),
    ],
    attributes: { epsilon: r.maybe(float(0.1)) },
    results: 3,
  };
}

function fusedConv(r: Choices) {
  const [activation, parameters] = r.pick([
    ['Relu'],
    ['Tanh'],
    ['Sigmoid'],
    ['LeakyRelu', [0.3]],
    ['Clip', [-0.5, 1]],
    ['HardSigmoid', [0.3, 0.4]],
  ]);
  return {
    operands: [
      r.floats(1, 4, 5, 6),
      r.floats(6, 2, 3, 3),
      r.maybe(r.floats(6)),
      r.maybe(r.floats(1, 6, 5, 4)),
    ],
    attributes: {
      activation,
      activation_params: parameters && floats(parameters),
      group: 2,
      pads: [1, 0, 1, 0],
    },
  };
}

function fusedMatMul(r: Choices) {
  const [transA, transB, transBatchA, transBatchB] = [0, 0, 0, 0].map(() => r.int(0, 1));
  const factor = (matrix, swaps, rowsFirst) => {
    const [rows, columns] = swaps ? matrix.reverse() : matrix;
    return rowsFirst ? r.floats(rows, 2, 3, columns) : r.floats(2, 3, rows, columns);
  };
  return {
    operands: [factor([4, 5], transA, transBatchA), factor([5, 6], transB, transBatchB)],
    attributes: { transA, transB, transBatchA, transBatchB, alpha: r.maybe(float(0.3)) },
  };
}

const CASES = [
  ['Attention', 60, onnxAttention],
  ['com.microsoft.GroupQueryAttention', 60, groupQueryAttention],
  ['com.microsoft.MultiHeadAttention', 40, multiHeadAttention],
  ['com.microsoft.Attention', 30, projectingAttention],
  ['com.microsoft.QAttention', 15, (r) => projectingAttention(r, true)],
  ['com.microsoft.RotaryEmbedding', 15, rotaryEmbedding],
  ['com.microsoft.SkipLayerNormalization', 8, (r) => skipNormalization(r, 2)],
  ['com.microsoft.SkipSimplifiedLayerNormalization', 8, (r) => skipNormalization(r, 1)],
  [
    'SimplifiedLayerNormalization',
    6,
    (r) => {
      const axis = r.pick([-1, 1]);
      const operands = [r.floats(2, 3, 5), r.floats(...[2, 3, 5].slice(axis))];
      return {
        operands,
        attributes: { axis, epsilon: r.maybe(float(0.1)) },
        results: 2,
        opset: 17,
      };
    },
  ],
  ['com.microsoft.EmbedLayerNormalization', 10, embedNormalization],
  ['com.microsoft.Gelu', 1, (r) => ({ operands: [r.floats(3, 7)] })],
  ['com.microsoft.BiasGelu', 1, (r) => ({ operands: [r.floats(3, 7), r.floats(7)] })],
  ['com.microsoft.FastGelu', 4, (r) => ({ operands: [r.floats(3, 7), r.maybe(r.floats(7))] })],
  [
    'com.microsoft.QuickGelu',
    4,
    (r) => ({ operands: [r.floats(3, 7)], attributes: { alpha: r.maybe(float(2)) } }),
  ],
  ['com.microsoft.FusedConv', 16, fusedConv],
  ['com.microsoft.FusedMatMul', 16, fusedMatMul],
];

test.each(CASES)('%s agrees with ONNX Runtime', async (op, count, choose) => {
  const differences = [];
  for (let seed = 1; seed <= count; seed++) {
    const { operands, compared, opset = 24, ...rest } = choose(new Choices(seed));
    while (!operands.at(-1)) operands.pop();
    const single = { op, operands, opset: { '': opset, 'com.microsoft': 1 }, ...rest };
    const kept = (results) => ({ ...(compared?.map((i) => results[i]) ?? results) });
    const options = { optimize: seed % 4 > 0, threads: 1 + (seed % 2) };
    const difference = await Promise.all([runOperator(single, options), runOnOracle(single)]).then(
      (both) => outputsDifference(...both.map(kept), { rtol: 1e-4, atol: 2e-5 }),
      (error) => error.message,
    );
    const shapes = operands.map((operand) => operand?.shape?.join('x') ?? '-');
    if (difference)
      differences.push(`seed ${seed}: ${difference}; ${shapes} ${JSON.stringify(rest)}`);
  }
  expect(differences.slice(0, 5)).toEqual([]);
});
