import { float } from '../../support/onnx-writer.ts';
import { elementCount } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import {
  flag,
  integers,
  listed,
  number,
  someAxis,
  someOf,
  times,
  weights,
  written,
} from '../operands.ts';
import { isFixed, least, sameShape } from '../value.ts';

export const transposed = (g, x, perm) => g.op('Transpose', [x], { perm });

export const reshaped = (g, x, shape) => g.op('Reshape', [x, integers(g, shape)]);

export function unsqueezed(g, x, axes) {
  const { operand, attributes } = listed(g, 13, 'axes', axes);
  return g.op('Unsqueeze', [x, operand], attributes);
}

export function sliced(g, x, { starts, ends, axes, steps }) {
  if (g.opset < 10) return g.op('Slice', [x], { starts, ends, axes });
  return g.op('Slice', [x, ...[starts, ends, axes, steps].map((list) => integers(g, list))]);
}

export function padded(g, x, pads, { mode, value, axes } = {}) {
  if (g.opset < 11) return g.op('Pad', [x], { pads, mode, value: float(value) });
  return g.op('Pad', [x, integers(g, pads), number(g, value, x.dtype), integers(g, axes)], {
    mode,
  });
}

/** Three axes, of which the last is fixed: an image's channels, if `x` is one. */
export async function asSequence(g, x) {
  need(x.rank >= 3 && !x.isEmpty);
  if (x.rank === 3 && isFixed(x.shape[2])) return x;
  need(isFixed(x.shape[1]));
  return transposed(g, await reshaped(g, x, [0, 0, -1]), [0, 2, 1]);
}

function transpose(g, x) {
  need(x.rank >= 1);
  return transposed(g, x, g.maybe(g.shuffled(x.axes), 0.9));
}

// Keeps some leading axes, and merges or factors the rest.
function reshape(g, x) {
  need(!x.isEmpty);
  const kept = x.shape
    .slice(0, g.int(0, x.rank))
    .map((size) => (isFixed(size) ? g.pick([size, 0]) : 0));
  const rest = x.shape.slice(kept.length);
  let left = elementCount(rest.filter(isFixed));
  const factors = times(g.int(0, Math.max(0, 4 - kept.length)), () => {
    const factor = g.pick([1, 2, 3, 4, 5, 7, 8, 13].filter((each) => left % each === 0));
    left /= factor;
    return factor;
  });
  const last = rest.every(isFixed) && g.chance() ? left : -1;
  const shape = [...kept, ...g.shuffled([...factors, last])];
  need(shape.length <= 6);
  const allowzero = g.opset >= 14 && !shape.includes(0) ? flag(g) : undefined;
  return g.op('Reshape', [x, integers(g, shape)], { allowzero });
}

function flatten(g, x) {
  need(x.rank >= 1 && (g.opset >= 9 || x.dtype === 'float32'));
  const axis = g.chance(0.1) ? x.rank : written(g, someAxis(g, x), x.rank);
  return g.op('Flatten', [x], { axis: g.maybe(axis, 0.8) });
}

function squeeze(g, x) {
  const ones = someOf(
    g,
    x.axes.filter((axis) => x.shape[axis] === 1),
  );
  const axes = g.maybe(
    ones.map((axis) => written(g, axis, x.rank)),
    0.85,
  );
  const { operand, attributes } = listed(g, 13, 'axes', axes);
  return g.op('Squeeze', [x, operand], attributes);
}

function unsqueeze(g, x) {
  const rank = x.rank + g.int(1, 2);
  need(rank <= 5);
  const axes = g.shuffled(times(rank, (i) => i)).slice(x.rank);
  return unsqueezed(
    g,
    x,
    axes.map((axis) => written(g, axis, rank)),
  );
}

function expand(g, x) {
  need(g.opset >= 8 && x.rank < 5);
  const shape = x.shape.map((size) =>
    size === 1 ? g.int(1, 4) : isFixed(size) ? g.pick([size, 1]) : 1,
  );
  const target = g.pick([shape, shape.slice(1), [g.int(1, 3), ...shape]]);
  return g.op('Expand', [x, integers(g, target)]);
}

function concat(g, x) {
  const axis = someAxis(g, x);
  const fits = ({ dtype, rank, shape }) =>
    dtype === x.dtype && rank === x.rank && sameShape(shape.with(axis, 0), x.shape.with(axis, 0));
  const others = times(g.pick([0, 1, 1, 1, 2, 3]), () =>
    g.chance(0.6)
      ? g.pick([x, ...g.visible.filter(fits)])
      : weights(g, x.shape.with(axis, g.int(0, 5)), [0, 1], x.dtype),
  );
  return g.op('Concat', g.shuffled([x, ...others]), { axis: written(g, axis, x.rank) });
}

async function split(g, x) {
  const axis = someAxis(g, x, (size) => isFixed(size) && size >= 2);
  const [size, count] = [x.shape[axis], g.int(2, 3)];
  const cuts = [0, ...times(count - 1, () => g.int(0, size)).sort((a, b) => a - b), size];
  const canBeEven =
    g.opset >= 18 ? Math.ceil(size / count) * (count - 1) < size : size % count === 0;
  const even = canBeEven && g.chance();
  const sizes = even ? undefined : times(count, (i) => cuts[i + 1] - cuts[i]);
  const { operand, attributes } = listed(g, 13, 'split', sizes);
  const parts = await g.opWithOutputs(count, 'Split', [x, operand], {
    ...attributes,
    axis: written(g, axis, x.rank),
    num_outputs: even && g.opset >= 18 ? count : undefined,
  });
  return parts.findLast((part) => !part.isEmpty) ?? parts[0];
}

function slice(g, x) {
  const axes = someOf(g, x.axes).slice(0, 3);
  const far = 2n ** 63n - 1n;
  const ranges = axes.map((axis) => {
    const size = least(x.shape[axis]);
    const step = g.opset >= 10 && size > 0 ? g.pick([1, 1, 1, 2, 3, -1, -2]) : 1;
    const [low, high] = [g.int(0, size >> 1), g.int((size >> 1) + 1, size + 2)];
    if (g.chance(0.02)) return [high, low, 1];
    if (step < 0) return [g.pick([high, -1, far]), g.pick([low - size - 1, -far]), step];
    return [g.pick([low, low - size, 0]), g.pick([high, far, size > 2 ? -1 : far]), step];
  });
  const [starts, ends, steps] = times(3, (i) => ranges.map((range) => range[i]));
  const isLeading = axes.every((axis, i) => axis === i);
  return sliced(g, x, {
    starts,
    ends,
    axes: isLeading && g.chance() ? undefined : axes.map((axis) => written(g, axis, x.rank)),
    steps: steps.every((step) => step === 1) ? g.maybe(steps) : steps,
  });
}

function gather(g, x) {
  const axis = someAxis(g, x, (size) => least(size) > 0);
  const size = least(x.shape[axis]);
  const shape = times(g.int(0, x.rank < 5 ? 2 : 1), () => g.int(1, 4));
  const range = [g.opset >= 11 ? -size : 0, size - 1];
  const dtype = g.pick(['int32', 'int64']);
  const indices = g.chance(0.3) ? g.input(dtype, shape, range) : weights(g, shape, range, dtype);
  return g.op('Gather', [x, indices], { axis: written(g, axis, x.rank) });
}

function pad(g, x) {
  need(x.rank >= 1 && (x.dtype === 'float32' || (g.opset >= 11 && x.dtype !== 'bool')));
  const mode = g.pick([
    undefined,
    'constant',
    'reflect',
    'edge',
    ...(g.opset >= 19 ? ['wrap'] : []),
  ]);
  const isConstant = (mode ?? 'constant') === 'constant';
  const named = g.opset >= 18 && g.chance() ? someOf(g, x.axes) : undefined;
  const axes = named ?? x.axes;
  const pads = [...axes, ...axes].map((axis) => {
    const size = least(x.shape[axis]);
    if (g.chance()) return 0;
    // Whether cropping comes before mirroring is not specified, so only constant padding crops.
    if (isConstant) return g.int(size > 2 ? -1 : 0, 3);
    return g.int(0, Math.min(3, mode === 'edge' ? 3 : size - 1));
  });
  return padded(g, x, pads, {
    mode,
    value: isConstant ? g.pick([undefined, 0, -2, 1]) : undefined,
    axes: named?.map((axis) => written(g, axis, x.rank)),
  });
}

export const MOVEMENT = {
  Identity: (g, x) => g.op('Identity', [x]),
  Transpose: transpose,
  Reshape: reshape,
  Flatten: flatten,
  Squeeze: squeeze,
  Unsqueeze: unsqueeze,
  Expand: expand,
  Concat: concat,
  Split: split,
  Slice: slice,
  Gather: gather,
  Pad: pad,
};
