// Convolutions and matrix products, with what may fold into them.
import { need } from '../draft.ts';
import { channelCount, partner, times } from '../operands.ts';
import { padded } from '../steps/movement.ts';
import { dense, gemm } from '../steps/products.ts';
import { batchNormalization, reduced } from '../steps/reductions.ts';
import {
  averagePool,
  conv,
  convTranspose,
  maxPool,
  sameConv,
  spatialSizes,
} from '../steps/windows.ts';
import { sameShape } from '../value.ts';
import { activation } from './activations.ts';
import { affine, chain, formula, misses } from './composition.ts';

function residual(g, x) {
  const alike = g.visible.filter(
    (other) => other !== x && other.dtype === x.dtype && sameShape(other.shape, x.shape),
  );
  const other = misses(g) ? partner(g, x) : (alike[0] ?? g.input('float32', x.shape));
  return formula(g, ['Add', x, other]);
}

const epilogue = (g, steps) =>
  times(g.int(1, 4), () => g.pick([...steps, activation, activation, residual]));

async function convAndEpilogue(g, x) {
  const y = await (g.chance(0.8) ? conv : convTranspose)(g, x);
  return chain(g, y, epilogue(g, [batchNormalization, affine(1), affine(1)]));
}

async function affineBeforeConv(g, x) {
  spatialSizes(x);
  const y = await chain(
    g,
    x,
    times(g.int(1, 3), () => g.pick([affine(1), affine(1), batchNormalization])),
  );
  return (g.chance(0.85) ? conv : convTranspose)(g, y);
}

async function padBeforeWindow(g, x) {
  const spatial = spatialSizes(x);
  const side = () => [
    0,
    misses(g) ? 1 : 0,
    ...spatial.map((size) => g.int(0, Math.min(size - 1, 2))),
  ];
  const pads = [...side(), ...side()];
  const options = g.pick([
    {},
    {},
    { value: 0 },
    { value: 1 },
    { mode: g.pick(['edge', 'reflect']) },
  ]);
  need(options.mode !== 'reflect' || x.shape[1] > 1);
  if (!options.mode && misses(g) && spatial[0] > 1) pads[2] = -1;
  const y = await padded(g, x, pads, options);
  return g.pick([conv, conv, conv, maxPool, averagePool, convTranspose])(g, y);
}

async function invertedResidual(g, x) {
  const wide = channelCount(g);
  let y = await activation(g, await sameConv(g, x, wide));
  y = await sameConv(g, y, wide, { size: g.pick([3, x.rank < 5 ? 5 : 3]), group: wide });
  y = await sameConv(g, await chain(g, y, [batchNormalization, activation]), x.shape[1]);
  return formula(g, ['Add', x, y]);
}

async function squeezeExcite(g, x) {
  spatialSizes(x);
  const pooled = g.chance()
    ? await g.op('GlobalAveragePool', [x])
    : await reduced(g, 'ReduceMean', x, x.axes.slice(2));
  const squeezed = await activation(g, await sameConv(g, pooled, channelCount(g)));
  const excited = await sameConv(g, squeezed, x.shape[1]);
  const y = await formula(g, ['Mul', x, [g.pick(['Sigmoid', 'HardSigmoid']), excited]]);
  return chain(g, g.chance(0.3) ? await formula(g, ['Add', x, y]) : y, g.chance() ? [conv] : []);
}

async function productAndEpilogue(g, x) {
  const scaled = g.chance(0.2) ? await affine(-1)(g, x) : x;
  const y = await (g.chance(0.7) ? dense : gemm)(g, scaled);
  return chain(g, y, epilogue(g, [affine(-1), affine(-1), affine(-1), batchNormalization]));
}

export const LAYER_MOTIFS = {
  convAndEpilogue,
  affineBeforeConv,
  padBeforeWindow,
  invertedResidual,
  squeezeExcite,
  productAndEpilogue,
};
