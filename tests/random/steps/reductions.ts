// Reductions, and the normalizations built on them.
import { float } from '../../support/onnx-writer.ts';
import { need } from '../draft.ts';
import { flag, listed, someAxis, someOf, weights, written } from '../operands.ts';
import { isFixed } from '../value.ts';

export function reduced(g, op, x, axes, keepdims = undefined) {
  const { operand, attributes } = listed(g, op === 'ReduceSum' ? 13 : 18, 'axes', axes);
  return g.op(op, [x, operand], { ...attributes, keepdims });
}

const reduction = (op) => (g, x) => {
  const axes = someOf(g, x.axes).slice(0, g.int(1, 3));
  // The oracle ignores a negative axis of an empty tensor.
  const named = x.isEmpty ? axes : axes.map((axis) => written(g, axis, x.rank));
  return reduced(g, op, x, g.maybe(named, 0.93), flag(g));
};

const arg = (op) => (g, x) =>
  g.op(op, [x], {
    axis: written(g, someAxis(g, x), x.rank),
    keepdims: flag(g),
    select_last_index: g.opset >= 12 ? flag(g) : undefined,
  });

export const REDUCTIONS = {
  ReduceSum: reduction('ReduceSum'),
  ReduceMean: reduction('ReduceMean'),
  ReduceMax: reduction('ReduceMax'),
  ReduceMin: reduction('ReduceMin'),
  ReduceProd: reduction('ReduceProd'),
  ReduceL1: reduction('ReduceL1'),
  ReduceL2: reduction('ReduceL2'),
  ReduceSumSquare: reduction('ReduceSumSquare'),
  ReduceLogSum: async (g, x) => reduction('ReduceLogSum')(g, await g.op('Abs', [x])),
  ReduceLogSumExp: reduction('ReduceLogSumExp'),
  ArgMax: arg('ArgMax'),
  ArgMin: arg('ArgMin'),
};

const softmax = (op) => (g, x) => {
  const axis = written(g, someAxis(g, x), x.rank);
  return g.op(op, [x], { axis: x.rank >= 2 ? g.maybe(axis, 0.8) : axis });
};

const epsilon = (g) => g.maybe(float(g.pick([1e-5, 1e-3, 0.1])));

export function batchNormalization(g, x) {
  need(x.rank >= 2 && isFixed(x.shape[1]) && x.shape[1] > 0);
  const perChannel = (range) => weights(g, [x.shape[1]], range);
  const [scale, bias, mean] = [perChannel([-1.5, 1.5]), perChannel(), perChannel()];
  return g.op('BatchNormalization', [x, scale, bias, mean, perChannel([0.3, 2])], {
    epsilon: epsilon(g),
    momentum: g.maybe(0.9, 0.2),
  });
}

async function layerNormalization(g, x) {
  need(g.opset >= 17 && x.rank >= 1);
  const axis = g.pick([x.rank - 1, someAxis(g, x)]);
  const shape = x.shape.slice(axis);
  const operands = [x, weights(g, shape), g.chance(0.7) ? weights(g, shape) : undefined];
  const attributes = { axis: written(g, axis, x.rank), epsilon: epsilon(g) };
  return (
    await g.opWithOutputs(g.pick([1, 1, 1, 2, 3]), 'LayerNormalization', operands, attributes)
  )[0];
}

export const NORMALIZATIONS = {
  Softmax: softmax('Softmax'),
  LogSoftmax: softmax('LogSoftmax'),
  BatchNormalization: batchNormalization,
  LayerNormalization: layerNormalization,
};
