// Matrix products and recurrent layers.
import { float } from '../../support/onnx-writer.ts';
import { need } from '../draft.ts';
import {
  balanced,
  channelCount,
  flag,
  floatAttribute,
  narrowed,
  times,
  weights,
} from '../operands.ts';
import { least } from '../value.ts';
import { asSequence } from './movement.ts';

function depthOf(x, axis) {
  need(x.rank >= 1 && least(x.shape.at(axis)) <= 600);
  return x.shape.at(axis);
}

/** `x` times a matrix of weights. */
export function dense(g, x, columns = channelCount(g)) {
  const depth = depthOf(x, -1);
  need(least(depth) > 0);
  return g.op('MatMul', [x, weights(g, [depth, columns], balanced(least(depth)))]);
}

function matMul(g, x) {
  const onLeft = g.chance(0.7);
  const depth = depthOf(x, onLeft || x.rank === 1 ? -1 : -2);
  const batch = narrowed(g, x.shape.slice(0, -2)).map((size, i, all) =>
    x.shape.at(i - all.length - 2) === 1 ? g.int(1, 3) : size,
  );
  const matrix = onLeft ? [depth, channelCount(g)] : [channelCount(g), depth];
  const shape = g.chance(0.1) ? [depth] : [...batch, ...matrix];
  // The oracle leaves the result unwritten, or refuses, for some empty batches.
  need(!x.isEmpty || (onLeft && shape.length === 2 && x.rank >= 2));
  const range = balanced(least(depth));
  const other = g.chance() ? g.input('float32', shape, range) : weights(g, shape, range);
  return g.op('MatMul', onLeft ? [x, other] : [other, x]);
}

export async function gemm(g, input) {
  need(input.rank >= 2);
  const x = input.rank === 2 ? input : await g.op('Flatten', [input], { axis: input.rank - 1 });
  const [transA, transB, columns] = [flag(g), flag(g), channelCount(g)];
  const depth = depthOf(x, transA ? 0 : 1);
  const b = weights(g, transB ? [columns, depth] : [depth, columns], balanced(least(depth)));
  const hasC = g.opset < 11 || g.chance(0.7);
  const c = hasC ? weights(g, narrowed(g, [x.shape[transA ? 1 : 0], columns])) : undefined;
  const [alpha, beta] = times(2, () => g.maybe(floatAttribute(g, -1.5, 1.5)));
  return g.op('Gemm', [x, b, c], { transA, transB, alpha, beta });
}

const GATES = { RNN: 1, GRU: 3, LSTM: 4 };

const recurrent = (op) => async (g, input) => {
  const x = await asSequence(g, input);
  need(least(x.shape[0]) <= 20);
  const [steps, batch, depth] = x.shape;
  const direction = g.pick([undefined, 'forward', 'reverse', 'bidirectional']);
  const [sides, units] = [direction === 'bidirectional' ? 2 : 1, channelCount(g)];
  const [isLstm, rows] = [op === 'LSTM', GATES[op] * units];
  const optional = (shape, probability) => (g.chance(probability) ? weights(g, shape) : undefined);
  const operands = [
    x,
    weights(g, [sides, rows, depth], balanced(depth)),
    weights(g, [sides, rows, units], balanced(2 * units)),
    optional([sides, 2 * rows], 0.7),
    g.chance(0.3) ? g.input('int32', [batch], [1, least(steps)]) : undefined,
    optional([sides, batch, units], 0.5),
    ...(isLstm ? [optional([sides, batch, units], 0.5), optional([sides, 3 * units], 0.2)] : []),
  ];
  const activations = times(sides, () =>
    ['Sigmoid', g.pick(['Tanh', 'Softsign']), g.pick(['Tanh', 'Relu'])].slice(
      0,
      { RNN: 1, GRU: 2 }[op],
    ),
  );
  const outputs = await g.opWithOutputs(g.int(1, isLstm ? 3 : 2), op, operands, {
    hidden_size: units,
    direction,
    activations: g.maybe(activations.flat(), 0.2),
    clip: g.maybe(float(g.float(0.5, 2)), 0.1),
    input_forget: isLstm ? g.maybe(1, 0.1) : undefined,
    linear_before_reset: op === 'GRU' ? flag(g) : undefined,
  });
  return g.pick(outputs);
};

export const PRODUCTS = {
  MatMul: matMul,
  Gemm: gemm,
  LSTM: recurrent('LSTM'),
  GRU: recurrent('GRU'),
  RNN: recurrent('RNN'),
};
