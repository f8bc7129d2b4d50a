// The parts of a transformer, written in pieces.
import { need } from '../draft.ts';
import { someAxis, times, weights, written } from '../operands.ts';
import { asSequence, reshaped, transposed } from '../steps/movement.ts';
import { dense } from '../steps/products.ts';
import { reduced } from '../steps/reductions.ts';
import { least } from '../value.ts';
import { affine, chain, formula, misses, square } from './composition.ts';

async function layerNorm(g, x) {
  need(x.rank >= 1);
  const last = x.rank - 1;
  const chosen = g.pick([[last], [last], [last], x.axes.slice(-2), [someAxis(g, x)]]);
  const mean = (value) => {
    const axes = misses(g) ? [someAxis(g, x)] : chosen;
    need(value.rank === x.rank);
    return reduced(
      g,
      'ReduceMean',
      value,
      axes.map((axis) => written(g, axis, x.rank)),
    );
  };
  const isRms = g.chance(0.2);
  const centred = isRms ? x : await formula(g, ['Sub', x, await mean(x)]);
  const variance = await mean(await formula(g, square(g, centred)));
  const small = g.pick([1e-12, 1e-5, 0.1]);
  const deviation = misses(g)
    ? ['Add', ['Sqrt', variance], small]
    : ['Sqrt', ['Add', variance, small]];
  const top = misses(g) ? x : centred;
  const y = await formula(
    g,
    g.chance(0.7) ? ['Div', top, deviation] : ['Mul', top, ['Reciprocal', deviation]],
  );
  if (g.chance(0.3))
    return chain(
      g,
      y,
      times(g.int(0, 2), () => affine(-1)),
    );
  const perColumn = () => weights(g, x.shape.slice(-1));
  return formula(g, ['Add', ['Mul', y, perColumn()], perColumn()]);
}

async function softmax(g, x) {
  const axis = g.pick([x.rank - 1, someAxis(g, x)]);
  const along = (op, value) => reduced(g, op, value, [misses(g) ? someAxis(g, x) : axis]);
  const shifted = g.chance(0.7) ? ['Sub', x, await along('ReduceMax', x)] : x;
  const powers = await formula(g, ['Exp', shifted]);
  return g.op('Div', [powers, await along(misses(g) ? 'ReduceMean' : 'ReduceSum', powers)]);
}

async function attention(g, input) {
  const x = await asSequence(g, input);
  need(least(x.shape[1]) <= 400);
  const [batch, length] = x.shape;
  const [heads, depth] = [g.int(1, 3), g.pick([1, 3, 4, 8, 9, 16])];
  const project = async (perm) => {
    const y = await formula(g, [
      'Add',
      await dense(g, x, heads * depth),
      weights(g, [heads * depth]),
    ]);
    return transposed(g, await reshaped(g, y, [0, 0, heads, depth]), perm);
  };
  const [query, value] = [await project([0, 2, 1, 3]), await project([0, 2, 1, 3])];
  const key = g.chance()
    ? await project([0, 2, 3, 1])
    : await transposed(g, await project([0, 2, 1, 3]), [0, 1, 3, 2]);
  let scores = g.pick([
    ['Div', ['MatMul', query, key], depth ** 0.5],
    ['Mul', ['MatMul', query, key], depth ** -0.5],
    ['MatMul', ['Mul', query, depth ** -0.5], key],
    ['MatMul', ['Mul', query, depth ** -0.25], ['Mul', key, depth ** -0.25]],
  ]);
  const maskShape = g.pick([
    [batch, 1, 1, length],
    [length, length],
    [1, heads, length, length],
  ]);
  if (g.chance(0.6)) scores = ['Add', scores, g.input('float32', maskShape, [-8, 0])];
  const shares = await g.op('Softmax', [await formula(g, scores)], {
    axis: misses(g) ? 2 : written(g, 3, 4),
  });
  const mixed = await transposed(g, await g.op('MatMul', [shares, value]), [0, 2, 1, 3]);
  return reshaped(g, mixed, [0, 0, heads * depth]);
}

export const TRANSFORMER_MOTIFS = { layerNorm, softmax, attention };
