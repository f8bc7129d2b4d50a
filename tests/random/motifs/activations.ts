// Activations written in pieces.
import { float } from '../../support/onnx-writer.ts';
import { tensor } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import { ACTIVATIONS, clip } from '../steps/elementwise.ts';
import { formula, misses, nearly, oneOf, orLookalike, square } from './composition.ts';

function gelu(g, x) {
  need(g.opset >= 9);
  const cube = g.chance()
    ? ['Mul', x, square(g, x)]
    : ['Pow', x, g.constant(tensor('float32', [], [3]))];
  const curve = g.pick([
    ['Erf', ['Div', x, Math.SQRT2]],
    ['Erf', ['Mul', x, Math.SQRT1_2]],
    ['Tanh', ['Mul', ['Add', x, ['Mul', cube, 0.044715]], Math.sqrt(2 / Math.PI)]],
  ]);
  const [a, b, c] = g.shuffled([orLookalike(g, x), ['Add', curve, 1], 0.5]);
  return formula(g, ['Mul', ['Mul', a, b], c]);
}

async function hardSwish(g, x) {
  if (g.chance(0.3)) {
    const slope = { alpha: float(g.pick([1 / 6, 1 / 6, 0.2])), beta: float(nearly(g, 0.5)) };
    return formula(g, ['Mul', x, await g.op('HardSigmoid', [x], slope)]);
  }
  const gate = await clip(g, await formula(g, ['Add', x, 3]), [
    misses(g) ? 1 : 0,
    misses(g) ? 5 : 6,
  ]);
  const forms = [
    ['Div', ['Mul', x, gate], 6],
    ['Mul', ['Mul', x, gate], 1 / 6],
    ['Mul', x, ['Div', gate, 6]],
    ['Div', gate, 6],
  ];
  return formula(g, g.pick(forms));
}

const silu = (g, x) =>
  formula(g, ['Mul', orLookalike(g, x), ['Sigmoid', g.chance(0.2) ? ['Mul', x, 1.702] : x]]);

const leakyMax = (g, x) => {
  need(g.opset >= 8);
  return formula(g, [
    g.pick(['Max', 'Max', 'Min']),
    x,
    g.pick([['Mul', x, g.float(0, 1.4)], 0, -0.4]),
  ]);
};

export const ACTIVATION_MOTIFS = { gelu, hardSwish, silu, leakyMax };

export const activation = (g, x) =>
  g.pick([ACTIVATIONS.Relu, ACTIVATIONS.Relu6, oneOf(ACTIVATIONS), oneOf(ACTIVATION_MOTIFS)])(g, x);
