// A motif is a pattern that a rewrite looks for, or a near miss: a constant that is a little off,
// the wrong axis, operands the other way round. The generator adds the remaining kind of miss, an
// inner value that has a second user or is an output.
import { tensor } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import { compatible, times, weights } from '../operands.ts';

export const misses = (g) => g.chance(0.07);

export const nearly = (g, value) => (misses(g) ? value * g.pick([1.01, 1.2, -1]) : value);

export const orLookalike = (g, x) => (misses(g) ? g.input(x.dtype, x.shape) : x);

/** Builds nested `[operator, ...operands]`, in which an operand may be a number. */
export async function formula(g, term) {
  if (typeof term === 'number') {
    return g.constant(tensor('float32', g.pick([[], [], [], [1]]), [nearly(g, term)]));
  }
  if (!Array.isArray(term)) return term;
  const [op, ...terms] = term;
  const operands = [];
  for (const each of terms) operands.push(await formula(g, each));
  const swaps = op === 'Add' || op === 'Mul' ? g.chance() : op === 'Sub' && misses(g);
  return g.op(op, swaps ? operands.reverse() : operands);
}

export const square = (g, x) =>
  g.chance() ? ['Mul', x, x] : ['Pow', x, g.constant(tensor('float32', [], [2]))];

/** Runs the steps one after another, leaving out those that do not fit or give no floats. */
export async function chain(g, x, steps) {
  let y = x;
  for (const step of steps) {
    const result = await g.attempt(step, y);
    if (result?.dtype === 'float32') y = result;
  }
  return y;
}

export const oneOf = (steps) => (g, x) => g.pick(Object.values(steps))(g, x);

/** Adds, subtracts, multiplies or divides by a constant along `axis`, or misses that axis. */
export const affine = (axis) => (g, x) => {
  need(x.rank >= 2 || axis < 0);
  const along = x.shape.slice(axis).map((size, i) => (i === 0 ? size : 1));
  const full = [...times(x.rank - along.length, () => 1), ...along];
  const shape = g.chance(0.2) ? compatible(g, x.shape) : g.pick([along, full, [], [1]]);
  const op = g.pick(['Add', 'Add', 'Mul', 'Mul', 'Sub', 'Div']);
  const operands = [x, weights(g, shape, op === 'Div' ? [0.5, 2] : [-1.5, 1.5])];
  return g.op(op, op === 'Div' ? operands : g.shuffled(operands));
};
