// Attention in one node, and the float operators of com.microsoft.
import { float, floats } from '../../support/onnx-writer.ts';
import { scalar, vector } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import { balanced, channelCount, flag, times, weights } from '../operands.ts';
import { isFixed, least, RUNS, sizeIn } from '../value.ts';
import { asSequence } from './movement.ts';
import { dense } from './products.ts';
import { spatialSizes } from './windows.ts';

const microsoft = (g, op, operands, attributes) =>
  g.op(`com.microsoft.${op}`, operands, attributes);
const perColumn = (g, x) => weights(g, x.shape.slice(-1));
const scale = (g) => g.maybe(float(0.4));

async function tokens(g, input) {
  const x = await asSequence(g, input);
  need(least(x.shape[1]) <= 200);
  return x;
}

async function projections(g, x, widths) {
  const all = [];
  for (const width of widths) all.push(await dense(g, x, width));
  return all;
}

/** The keys and values of earlier tokens, whose number changes from run to run. */
function caches(g, x, heads, size) {
  const past = RUNS.map(() => g.int(1, 9));
  return times(2, () => g.input('float32', [x.shape[0], heads, past, size]));
}

async function attention(g, input) {
  need(g.opset >= 23);
  const x = await tokens(g, input);
  const [groups, size] = [g.int(1, 2), g.pick([1, 4, 9])];
  const heads = groups * g.int(1, 3);
  const operands = await projections(g, x, [heads * size, groups * size, groups * size]);
  const past = g.chance() ? caches(g, x, groups, size) : [];
  const mask = past.length === 0 && g.chance() ? weights(g, [x.shape[1], x.shape[1]]) : undefined;
  const results = await g.opWithOutputs(
    1 + past.length,
    'Attention',
    [...operands, mask, ...past],
    {
      q_num_heads: heads,
      kv_num_heads: groups,
      is_causal: flag(g),
      scale: scale(g),
    },
  );
  return results[0];
}

async function multiHeadAttention(g, input) {
  const x = await tokens(g, input);
  const [heads, size] = [g.int(1, 3), g.pick([1, 4, 9])];
  const operands = await projections(
    g,
    x,
    times(3, () => heads * size),
  );
  const bias = g.chance() ? weights(g, [3 * heads * size]) : undefined;
  const attributes = { num_heads: heads, unidirectional: flag(g), scale: scale(g) };
  return microsoft(g, 'MultiHeadAttention', [...operands, bias], attributes);
}

async function groupQueryAttention(g, input) {
  const x = await tokens(g, input);
  need(x.shape[0] === 1);
  const [groups, size] = [g.int(1, 2), 16];
  const heads = groups * g.int(1, 3);
  const operands = await projections(g, x, [heads * size, groups * size, groups * size]);
  const past = caches(g, x, groups, size);
  const totals = RUNS.map((run) => sizeIn(past[0].shape[2], run) + sizeIn(x.shape[1], run));
  const lengths = [
    g.feed(totals.map((total) => vector('int32', [total - 1]))),
    g.feed(totals.map((total) => scalar('int32', total))),
  ];
  const angles = g.chance() ? times(2, () => weights(g, [Math.max(...totals), size / 2])) : [];
  const all = [...operands, ...past, ...lengths, ...angles];
  const results = await g.opWithOutputs(3, 'com.microsoft.GroupQueryAttention', all, {
    num_heads: heads,
    kv_num_heads: groups,
    do_rotary: angles.length / 2,
    rotary_interleaved: flag(g),
    local_window_size: g.maybe(g.int(1, 9)),
    scale: scale(g),
  });
  return results[0];
}

async function projectingAttention(g, input) {
  const x = await tokens(g, input);
  const [heads, depth] = [g.int(1, 3), x.shape[2]];
  const width = 3 * heads * g.pick([1, 4, 9]);
  const operands = [x, weights(g, [depth, width], balanced(depth)), weights(g, [width])];
  return microsoft(g, 'Attention', operands, { num_heads: heads, unidirectional: flag(g) });
}

async function rotaryEmbedding(g, input) {
  const x = await dense(g, await tokens(g, input), 8 * g.int(1, 3));
  const rows = Math.max(...[x.shape[1]].flat());
  const positions = weights(g, x.shape.slice(0, 2), [0, rows - 1], 'int64');
  const operands = [x, positions, ...times(2, () => weights(g, [rows, 4]))];
  return microsoft(g, 'RotaryEmbedding', operands, { interleaved: flag(g) });
}

const skipNormalization = (op, optional) => async (g, input) => {
  const x = await asSequence(g, input);
  const rest = times(optional, () => (g.chance() ? perColumn(g, x) : undefined));
  const operands = [x, weights(g, x.shape), perColumn(g, x), ...rest];
  return microsoft(g, op, operands, { epsilon: float(g.pick([1e-3, 0.1])) });
};

const gelu = (op, biased) => (g, x) => {
  need(x.rank >= 1);
  return microsoft(g, op, g.chance(biased) ? [x, perColumn(g, x)] : [x]);
};

function fusedConv(g, x) {
  const kernel = spatialSizes(x).map(() => g.pick([1, 3]));
  const [channels, depth] = [channelCount(g), x.shape[1]];
  const w = weights(g, [channels, depth, ...kernel], balanced(depth * 3 ** kernel.length));
  const [activation, parameters] = g.pick([['Relu'], ['Tanh'], ['Clip', floats([-0.5, 1])]]);
  return microsoft(g, 'FusedConv', [x, w, g.chance() ? weights(g, [channels]) : undefined], {
    activation,
    activation_params: parameters,
    pads: [...kernel, ...kernel].map((size) => size >> 1),
  });
}

function fusedMatMul(g, x) {
  const [transA, transB] = [flag(g), flag(g)];
  const depth = x.shape.at(transA ? -2 : -1);
  need(x.rank >= 2 && isFixed(depth) && depth > 0);
  const shape = [depth, channelCount(g)];
  const w = weights(g, transB ? shape.reverse() : shape, balanced(depth));
  return microsoft(g, 'FusedMatMul', [x, w], { transA, transB, alpha: scale(g) });
}

export const FUSED = {
  Attention: attention,
  'com.microsoft.Attention': projectingAttention,
  MultiHeadAttention: multiHeadAttention,
  GroupQueryAttention: groupQueryAttention,
  RotaryEmbedding: rotaryEmbedding,
  SkipLayerNormalization: skipNormalization('SkipLayerNormalization', 2),
  SkipSimplifiedLayerNormalization: skipNormalization('SkipSimplifiedLayerNormalization', 1),
  BiasGelu: gelu('BiasGelu', 1),
  FastGelu: gelu('FastGelu', 0.5),
  QuickGelu: gelu('QuickGelu', 0),
  FusedConv: fusedConv,
  FusedMatMul: fusedMatMul,
};
