// Shapes computed inside the graph, as exporters write them.
import { DTYPES, vector } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import { integers, number, someAxis } from '../operands.ts';
import { sliced, unsqueezed } from './movement.ts';

/** The length of an axis, as a vector of one element. */
export async function lengthOf(g, x, axis) {
  if (g.opset >= 15 && g.chance(0.3))
    return g.op('Shape', [x], { start: axis - x.rank, end: axis + 1 });
  const shape = await g.op('Shape', [x]);
  if (g.chance()) return sliced(g, shape, { starts: [axis], ends: [axis + 1] });
  return unsqueezed(g, await g.op('Gather', [shape, number(g, axis, 'int64')]), [0]);
}

async function lengthsOf(g, x) {
  need(x.rank >= 1);
  const lengths = [];
  for (const axis of x.axes) lengths.push(await lengthOf(g, x, axis));
  return lengths;
}

async function computedReshape(g, x) {
  need(x.rank >= 2 && !x.isEmpty);
  const lengths = await lengthsOf(g, x);
  const at = g.int(0, x.rank - 2);
  const merged = g.chance() ? await g.op('Mul', lengths.slice(at, at + 2)) : integers(g, [-1]);
  const parts = g.chance(0.3) ? g.shuffled(lengths) : lengths.toSpliced(at, 2, merged);
  let shape = await g.op('Concat', parts, { axis: 0 });
  for (const dtype of g.chance(0.2) ? ['int32', 'int64'] : []) {
    shape = await g.op('Cast', [shape], { to: DTYPES[dtype].onnx });
  }
  return g.op('Reshape', [x, shape]);
}

async function firstHalf(g, x) {
  need(g.opset >= 10);
  const axis = someAxis(g, x);
  const roundedUp = await g.op('Add', [await lengthOf(g, x, axis), integers(g, [1])]);
  const half = await g.op('Div', [roundedUp, integers(g, [2])]);
  return g.op('Slice', [x, integers(g, [0]), half, integers(g, [axis])]);
}

async function filledLike(g, x) {
  need(g.opset >= 9 && ['float32', 'int32', 'int64'].includes(x.dtype));
  const shape = await g.op('Shape', [x]);
  const value =
    x.dtype === 'float32' && g.chance(0.3) ? undefined : vector(x.dtype, [g.int(-2, 2)]);
  const filled = g.chance()
    ? await g.op('ConstantOfShape', [shape], { value })
    : await g.op('Expand', [number(g, g.int(-2, 2), x.dtype), shape]);
  if (x.rank > 0 && g.chance()) return g.op('Concat', [x, filled], { axis: someAxis(g, x) });
  return g.op(g.pick(['Add', 'Mul']), [x, filled]);
}

async function scaledByLength(g, x) {
  need(x.dtype === 'float32' && !x.isEmpty);
  const length = g.chance() ? await g.op('Size', [x]) : await lengthOf(g, x, someAxis(g, x));
  const asFloat = await g.op('Cast', [length], { to: DTYPES.float32.onnx });
  return g.op('Div', [x, await g.op('Sqrt', [asFloat])]);
}

/** Compares lengths, as PyTorch does to replace each -1 in the shape of an Expand. */
async function chosenShape(g, x) {
  need(g.opset >= 11 && x.rank <= 4 && !x.isEmpty);
  const parts = (await lengthsOf(g, x)).map((length) =>
    g.chance(0.3) ? integers(g, [-1]) : length,
  );
  const asked = await g.op('Concat', [integers(g, [g.int(1, 3)]), ...parts], { axis: 0 });
  const bound = await g.pick([
    () => g.op('Equal', [asked, number(g, -1, 'int64')]),
    () => g.op('Less', [asked, number(g, g.int(0, 6), 'int64')]),
    async () =>
      g.op('Not', [await g.op('Cast', [await g.op('Add', [asked, integers(g, [1])])], { to: 9 })]),
  ])();
  const shape = await g.op('Where', [bound, number(g, 1, 'int64'), asked]);
  return g.op('Expand', [g.chance() ? x : number(g, 2), shape]);
}

export const SHAPES = { chosenShape, computedReshape, firstHalf, filledLike, scaledByLength };
