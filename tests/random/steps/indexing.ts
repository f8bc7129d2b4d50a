// Reading and writing at places that data gives, and putting elements in order.
import { need } from '../draft.ts';
import { flag, integers, number, someAxis, times, weights, written } from '../operands.ts';
import { isFixed, least } from '../value.ts';

const reduction = (g) => (g.opset >= 18 ? g.pick([undefined, 'add', 'max', 'min']) : undefined);

function elementIndices(g, x) {
  need(g.opset >= 11);
  const axis = someAxis(g, x);
  const size = least(x.shape[axis]);
  need(size > 0);
  const indices = weights(g, x.shape.with(axis, g.int(1, 4)), [-size, size - 1], 'int64');
  return { indices, axis: written(g, axis, x.rank) };
}

function gatherElements(g, x) {
  const { indices, axis } = elementIndices(g, x);
  return g.op('GatherElements', [x, indices], { axis });
}

function scatterElements(g, x) {
  const { indices, axis } = elementIndices(g, x);
  const operands = [x, indices, weights(g, indices.shape)];
  return g.op('ScatterElements', operands, { axis, reduction: reduction(g) });
}

function tuples(g, x, batch) {
  need(g.opset >= 12 && x.rank > batch && !x.isEmpty);
  const width = g.int(1, x.rank - batch);
  const size = Math.min(...x.shape.slice(batch, batch + width).map(least));
  const outer = [...x.shape.slice(0, batch), ...times(g.int(1, 2), () => g.int(1, 3))];
  const indices = weights(g, [...outer, width], [-size, size - 1], 'int64');
  return { indices, selected: [...outer, ...x.shape.slice(batch + width)] };
}

function gatherND(g, x) {
  const batch = g.int(0, 1);
  return g.op('GatherND', [x, tuples(g, x, batch).indices], { batch_dims: batch });
}

function scatterND(g, x) {
  const { indices, selected } = tuples(g, x, 0);
  return g.op('ScatterND', [x, indices, weights(g, selected)], { reduction: reduction(g) });
}

async function topK(g, x) {
  need(g.opset >= 11 && !x.isEmpty);
  const axis = someAxis(g, x);
  const k = integers(g, [g.int(1, least(x.shape[axis]))]);
  const attributes = { axis: written(g, axis, x.rank), largest: flag(g) };
  return (await g.opWithOutputs(2, 'TopK', [x, k], attributes))[0];
}

function cumSum(g, x) {
  need(g.opset >= 11);
  const axis = number(g, written(g, someAxis(g, x), x.rank), g.pick(['int32', 'int64']));
  return g.op('CumSum', [x, axis], { exclusive: flag(g), reverse: flag(g) });
}

async function unique(g, x) {
  need(g.opset >= 11 && x.rank >= 1);
  const whole = await g.op('Round', [x]);
  const attributes = { axis: g.maybe(someAxis(g, x)), sorted: flag(g) };
  return (await g.opWithOutputs(4, 'Unique', [whole], attributes))[0];
}

function trilu(g, x) {
  need(g.opset >= 14 && x.rank >= 2);
  return g.op('Trilu', [x, number(g, g.maybe(g.int(-2, 2)), 'int64')], { upper: flag(g) });
}

function hardmax(g, x) {
  need(g.opset >= 13);
  return g.op('Hardmax', [x], { axis: written(g, someAxis(g, x), x.rank) });
}

function reverseSequence(g, x) {
  need(g.opset >= 10 && x.rank >= 2 && !x.isEmpty && isFixed(x.shape[1]));
  const lengths = weights(g, [x.shape[1]], [1, least(x.shape[0])], 'int64');
  return g.op('ReverseSequence', [x, lengths]);
}

export const INDEXING = {
  GatherElements: gatherElements,
  GatherND: gatherND,
  ScatterElements: scatterElements,
  ScatterND: scatterND,
  TopK: topK,
  CumSum: cumSum,
  Unique: unique,
  Trilu: trilu,
  Hardmax: hardmax,
  ReverseSequence: reverseSequence,
};
