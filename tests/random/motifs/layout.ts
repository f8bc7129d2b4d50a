// Operators that a transpose may be pushed through.
import { need } from '../draft.ts';
import { times } from '../operands.ts';
import { ACTIVATIONS, ARITHMETIC, UNARY } from '../steps/elementwise.ts';
import { MOVEMENT, transposed } from '../steps/movement.ts';
import { dense } from '../steps/products.ts';
import { NORMALIZATIONS, REDUCTIONS } from '../steps/reductions.ts';
import { conv, maxPool } from '../steps/windows.ts';
import { chain, oneOf } from './composition.ts';

const TRANSPARENT = [
  ARITHMETIC,
  ACTIVATIONS,
  UNARY,
  MOVEMENT,
  MOVEMENT,
  REDUCTIONS,
  NORMALIZATIONS,
];

async function betweenTransposes(g, x) {
  need(x.rank >= 2);
  const channelsFirst = [0, x.rank - 1, ...x.axes.slice(1, -1)];
  const perm = g.chance() ? channelsFirst : g.shuffled(x.axes);
  const inner = times(g.int(0, 3), () => g.pick([conv, dense, maxPool, ...TRANSPARENT.map(oneOf)]));
  const y = await chain(g, await transposed(g, x, perm), inner);
  if (y.rank !== x.rank) return y;
  return transposed(
    g,
    y,
    g.chance(0.2) ? g.shuffled(x.axes) : x.axes.map((axis) => perm.indexOf(axis)),
  );
}

// Here the layout changes that convolutions bring must pass through the other operator.
async function betweenConvs(g, x) {
  const inner = times(g.int(1, 2), () => oneOf(g.pick(TRANSPARENT)));
  return chain(g, await conv(g, x), [...inner, conv]);
}

export const LAYOUT_MOTIFS = { betweenTransposes, betweenConvs };
