// Rarer operators, which Siskin writes as formulas over its primitives.
import { float } from '../../support/onnx-writer.ts';
import { need } from '../draft.ts';
import { flag, integers, number, someAxis, times, weights, written } from '../operands.ts';
import { isFixed, least } from '../value.ts';
import { unsqueezed } from './movement.ts';
import { spatialSizes } from './windows.ts';

const isMultiple = (size, factor) => [size].flat().every((each) => each % factor === 0);
const epsilon = (g) => g.maybe(float(g.pick([1e-3, 0.1])));

function instanceNormalization(g, x) {
  spatialSizes(x);
  const operands = [x, ...times(2, () => weights(g, [x.shape[1]]))];
  return g.op('InstanceNormalization', operands, { epsilon: epsilon(g) });
}

function rmsNormalization(g, x) {
  need(g.opset >= 23);
  const axis = someAxis(g, x);
  const attributes = { axis: written(g, axis, x.rank), epsilon: epsilon(g) };
  return g.op('RMSNormalization', [x, weights(g, x.shape.slice(axis))], attributes);
}

function lpNormalization(g, x) {
  need(g.opset < 22);
  return g.op('LpNormalization', [x], { axis: someAxis(g, x), p: g.maybe(1) });
}

function lrn(g, x) {
  need(x.rank === 4);
  return g.op('LRN', [x], { size: g.pick([1, 3, 5]), alpha: float(0.3), bias: g.maybe(float(2)) });
}

function lpPool(g, x) {
  const kernel_shape = spatialSizes(x).map((size) => g.int(1, Math.min(size, 3)));
  const strides = kernel_shape.map(() => g.int(1, 2));
  return g.op('LpPool', [x], { kernel_shape, strides, p: g.maybe(g.int(1, 3)) });
}

function depthToSpace(g, x) {
  need(x.rank === 4 && isMultiple(x.shape[1], 4));
  const mode = g.opset >= 11 ? g.maybe('CRD') : undefined;
  return g.op('DepthToSpace', [x], { blocksize: 2, mode });
}

function spaceToDepth(g, x) {
  need(x.rank === 4);
  const blocksize = g.pick(
    [1, 2, 3, 4].filter((n) => x.shape.slice(2).every((size) => isMultiple(size, n))).slice(-2),
  );
  return g.op('SpaceToDepth', [x], { blocksize });
}

function tile(g, x) {
  need(x.rank >= 1);
  return g.op('Tile', [
    x,
    integers(
      g,
      x.axes.map(() => g.pick([1, 1, 2, 3])),
    ),
  ]);
}

function compress(g, x) {
  need(g.opset >= 11);
  const axis = someAxis(g, x);
  const kept = weights(g, [x.shape[axis]], [0, 1], 'bool');
  return g.op('Compress', [x, kept], { axis: written(g, axis, x.rank) });
}

async function nonZero(g, x) {
  need(g.opset >= 12 && x.rank >= 1);
  const places = await g.op('NonZero', [await g.op('Greater', [x, number(g, -0.5)])]);
  return g.op('GatherND', [x, await g.op('Transpose', [places])]);
}

async function oneHot(g, x) {
  need(g.opset >= 11 && x.rank >= 2);
  const axis = someAxis(g, x, isFixed);
  const best = await g.op('ArgMax', [x], { axis, keepdims: 0 });
  return g.op('OneHot', [best, number(g, x.shape[axis], 'int64'), weights(g, [2])], { axis });
}

async function dft(g, x) {
  need(g.opset >= 17 && x.rank >= 2 && x.rank <= 4);
  const axis = g.int(1, x.rank - 1);
  // The oracle's own error grows past the tolerance on longer signals.
  need(least(x.shape[axis]) >= 2 && [x.shape[axis]].flat().every((size) => size <= 16));
  const signal = await unsqueezed(g, x, [x.rank]);
  const attributes = { onesided: flag(g) };
  if (g.opset < 20) return g.op('DFT', [signal], { ...attributes, axis });
  return g.op('DFT', [signal, undefined, number(g, axis, 'int64')], attributes);
}

const plain = (op, since) => (g, x) => {
  need(g.opset >= since && g.opset < 22);
  return g.op(op, [x]);
};

export const FORMULAS = {
  InstanceNormalization: instanceNormalization,
  RMSNormalization: rmsNormalization,
  LpNormalization: lpNormalization,
  LRN: lrn,
  LpPool: lpPool,
  DepthToSpace: depthToSpace,
  SpaceToDepth: spaceToDepth,
  Tile: tile,
  Compress: compress,
  NonZero: nonZero,
  OneHot: oneHot,
  DFT: dft,
  Atan: plain('Atan', 7),
  Asinh: plain('Asinh', 9),
  Cosh: plain('Cosh', 9),
  Shrink: plain('Shrink', 9),
};
