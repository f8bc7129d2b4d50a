// Work that can be shared, dropped, done at load or run as one loop.
import { float } from '../../support/onnx-writer.ts';
import { compatible, someAxis, times } from '../operands.ts';
import { ACTIVATIONS, ARITHMETIC, UNARY } from '../steps/elementwise.ts';
import { reduced } from '../steps/reductions.ts';
import { isFixed } from '../value.ts';
import { chain, formula, nearly, oneOf } from './composition.ts';

// Two nodes that are the same, or differ only in an attribute or a constant.
async function repeated(g, x) {
  const alpha = g.float(0.1, 0.9);
  const build = g.pick([
    () => g.op('LeakyRelu', [x], { alpha: float(nearly(g, alpha)) }),
    () => formula(g, ['Sub', x, alpha]),
    () => reduced(g, 'ReduceMean', x, [someAxis(g, x)]),
  ]);
  return g.op('Add', [await build(), await build()]);
}

const constantShape = (g, x) => compatible(g, x.shape).map((size) => (isFixed(size) ? size : 1));

// Adding 0 and multiplying by 1 may still broadcast, and 0 times NaN is NaN.
const neutral = (g, x) => {
  const op = g.pick(['Add', 'Sub', 'Mul', 'Div']);
  const value = g.pick({ Add: [0], Sub: [0], Mul: [0, 1], Div: [1] }[op]);
  const shape = constantShape(g, x);
  const operands = [x, g.constant(g.tensor('float32', shape, [value, value]))];
  return g.op(op, op === 'Div' ? operands : g.shuffled(operands));
};

async function foldable(g, x) {
  const constant = g.constant(g.tensor('float32', constantShape(g, x)));
  const folded = await chain(
    g,
    constant,
    times(g.int(1, 3), () => oneOf({ ...UNARY, ...ACTIVATIONS })),
  );
  return formula(g, [g.pick(['Add', 'Mul']), x, folded]);
}

const elementwiseChain = (g, x) =>
  chain(
    g,
    x,
    times(g.int(2, 5), () => oneOf(g.pick([UNARY, ACTIVATIONS, ARITHMETIC]))),
  );

export const ALGEBRA_MOTIFS = { repeated, neutral, foldable, elementwiseChain };
