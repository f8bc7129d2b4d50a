// Float operators between DequantizeLinear and QuantizeLinear, and the dynamic integer products.
import { elementCount } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import { balanced, channelCount, parameter, partner, times, weights } from '../operands.ts';
import { ACTIVATIONS, ARITHMETIC, UNARY } from '../steps/elementwise.ts';
import { MOVEMENT } from '../steps/movement.ts';
import { RESIZE } from '../steps/resize.ts';
import { conv, maxPool, sameConv } from '../steps/windows.ts';
import { isFixed } from '../value.ts';
import { affine, chain, misses, oneOf } from './composition.ts';

export const RANGES = { uint8: [0, 255], int8: [-128, 127] };
export const someType = (g) => g.pick(Object.keys(RANGES));

/** A scale and a zero point that cover `peak`, or clip it a little. */
export function parameters(g, dtype, peak: number, shape: number[] = []) {
  need(g.opset >= 10);
  const [middle, reach] = [RANGES[dtype][0] + 128, Math.max(peak, 0.01)];
  const zero = g.tensor(
    dtype,
    shape,
    g.chance(0.3) ? [middle, middle] : [middle - 40, middle + 40],
  );
  return [g.tensor('float32', shape, [reach / 160, reach / 90]), zero].map((each) =>
    parameter(g, each),
  );
}

async function rounded(g, x, given = parameters(g, someType(g), x.peak)) {
  need(x.dtype === 'float32');
  return g.op('DequantizeLinear', [await g.op('QuantizeLinear', [x, ...given]), ...given]);
}

/** With a scale for each entry of `axis`, or of the wrong one, or for the whole. */
function storedWeights(g, shape: number[], [, peak]: number[], channels: number) {
  const dtype = someType(g);
  const axis =
    g.opset >= 13 ? g.maybe(misses(g) ? g.int(0, shape.length - 1) : channels) : undefined;
  const given = parameters(g, dtype, peak, axis === undefined ? [] : [shape[axis]]);
  return g.op('DequantizeLinear', [weights(g, shape, RANGES[dtype], dtype), ...given], { axis });
}

const quantizedConv = (g, x) => conv(g, x, (shape, range) => storedWeights(g, shape, range, 0));

export function depthOf(x) {
  const depth = x.shape.at(-1);
  need(x.rank >= 2 && isFixed(depth) && depth > 0);
  return depth;
}

async function quantizedDense(g, x) {
  const shape = [depthOf(x), channelCount(g)];
  return g.op('MatMul', [x, await storedWeights(g, shape, balanced(shape[0]), 1)]);
}

const combined = async (g, x) =>
  g.op(g.pick(['Add', 'Sub', 'Mul']), [x, await rounded(g, partner(g, x))]);
const relu = (g, x) => g.op('Relu', [x]);

const PRODUCTS = [quantizedConv, quantizedConv, quantizedDense, combined];
const OTHERS = [
  maxPool,
  ...[MOVEMENT, MOVEMENT, RESIZE, ACTIVATIONS, UNARY, ARITHMETIC].map(oneOf),
];

async function quantizedLayers(g, x) {
  let given = parameters(g, someType(g), x.peak);
  let y = await rounded(g, x, given);
  for (const isProduct of times(g.int(1, 3), () => g.chance(0.6))) {
    const steps = isProduct
      ? [g.pick(PRODUCTS), g.maybe(affine(g.pick([1, -1])), 0.3), g.maybe(relu)]
      : times(g.int(1, 2), () => g.pick(OTHERS));
    y = await chain(g, y, steps.filter(Boolean));
    if (isProduct || g.chance()) given = parameters(g, someType(g), y.peak);
    y = await chain(g, y, [(_, value) => rounded(g, value, given)]);
  }
  return y;
}

// The layout change after a float convolution must pass through the rounding.
const roundedBetweenConvs = async (g, x) =>
  conv(g, await rounded(g, await sameConv(g, x, channelCount(g))));

/** A range that is symmetric about 0, as a spectrum's may be, leaves the zero point to rounding. */
function hasTiedZeroPoint({ data }) {
  const [low, high] = [Math.min, Math.max].map((pick) => data.reduce((a, b) => pick(a, b), 0));
  return Math.abs((((255 * low) / (low - high)) % 1) - 0.5) < 1e-3;
}

async function dynamicProduct(g, x) {
  need(g.opset >= 11 && x.dtype === 'float32' && !x.runs.some(hasTiedZeroPoint));
  const [stored, scale, zero] = await g.opWithOutputs(3, 'DynamicQuantizeLinear', [x]);
  const isConv = x.rank === 4 && isFixed(x.shape[1]) && g.chance();
  const shape = isConv ? [channelCount(g), x.shape[1], 3, 3] : [depthOf(x), channelCount(g)];
  const dtype = isConv ? 'uint8' : someType(g);
  const peak = balanced(isConv ? elementCount(shape.slice(1)) : shape[0])[1];
  const [step, middle] = parameters(g, dtype, peak, !isConv && g.chance() ? [shape[1]] : []);
  const operands = [stored, weights(g, shape, RANGES[dtype], dtype), zero, middle];
  const sums = isConv
    ? await g.op('ConvInteger', operands, { pads: [1, 1, 1, 1] })
    : await g.op('MatMulInteger', operands);
  // Before they are scaled, the sums are larger than a float of these graphs may be.
  const [cast, factor] = [g.node('Cast', [sums], { to: 1 }), await g.op('Mul', [scale, step])];
  const product = g.node('Mul', g.shuffled([cast.outputs[0], factor]));
  const [y] = await g.group([cast, product], [sums, factor]);
  return chain(g, y, [affine(isConv ? 1 : -1)]);
}

export const QUANTIZATION_MOTIFS = { quantizedLayers, roundedBetweenConvs, dynamicProduct };
