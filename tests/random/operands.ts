// The further operands and attributes that steps give to their operators.
import { float } from '../support/onnx-writer.ts';
import { type DType, scalar, type Tensor, vector } from '../support/tensors.ts';
import { type Draft, need, type Operand } from './draft.ts';
import { isFixed, RUNS, type Size, sameSize, type Value } from './value.ts';

export const times = <T>(length: number, make: (i: number) => T) =>
  Array.from({ length }, (_, i) => make(i));

/** A constant, or now and then the same tensor arriving at run time. */
export const parameter = (g: Draft, tensor: Tensor) =>
  g.chance(0.06) ? g.feed(RUNS.map(() => tensor)) : g.constant(tensor);

export const integers = (g: Draft, values?: (number | bigint)[], dtype: DType = 'int64') =>
  values && parameter(g, vector(dtype, values));

export const number = (g: Draft, value?: number, dtype: DType = 'float32') =>
  value === undefined ? undefined : parameter(g, scalar(dtype, value));

/** Random weights: constant, or now and then different in each run. */
export function weights(g: Draft, shape: Size[], range = [-1, 1], dtype: DType = 'float32') {
  if (g.chance(0.06) || !shape.every(isFixed)) return g.input(dtype, shape, range);
  return g.constant(g.tensor(dtype, shape, range));
}

/** A range of weights that keeps a sum of `terms` products about as large as its inputs. */
export const balanced = (terms: number) => [-1, 1].map((end) => end * Math.sqrt(3 / (terms || 1)));

export const channelCount = (g: Draft) => g.pick([1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 16, 17, 24, 33]);

export const flag = (g: Draft) => g.pick([undefined, 0, 1]);

export const floatAttribute = (g: Draft, low: number, high: number) =>
  g.maybe(float(g.float(low, high)), 0.7);

/** From opset 11 an axis may count from the end. */
export const written = (g: Draft, axis: number, rank: number) =>
  g.opset >= 11 && g.chance(0.4) ? axis - rank : axis;

export function someAxis(g: Draft, x: Value, fits = (_: Size) => true) {
  const axes = x.axes.filter((axis) => fits(x.shape[axis]));
  need(axes.length > 0);
  return g.pick(axes);
}

export function someOf<T>(g: Draft, items: T[]) {
  need(items.length > 0);
  return g.shuffled(items).slice(0, g.int(1, items.length));
}

/** For operators whose list (axes, split) was an attribute, and is an input from opset `since`. */
export function listed(g: Draft, since: number, name: string, list?: number[]) {
  const [operand, attributes]: [Operand, object] =
    g.opset >= since ? [integers(g, list), {}] : [undefined, { [name]: list }];
  return { operand, attributes };
}

/** A shape that broadcasts to `shape`: all of it, one axis of it, some axes or none. */
export function narrowed(g: Draft, shape: Size[]) {
  const axis = g.pick([1, shape.length - 1, g.int(0, shape.length - 1)]);
  const keeps = g.pick([() => true, (i) => i === axis, () => g.chance(), () => false]);
  const kept = shape.map((size, i) => (keeps(i) ? size : 1));
  while (kept[0] === 1 && g.chance(0.7)) kept.shift();
  return kept;
}

/** A shape that broadcasts with `shape`, and now and then widens it. */
export function compatible(g: Draft, shape: Size[]) {
  if (g.chance(0.85)) return narrowed(g, shape);
  const widened = shape.map((size) => (size === 1 ? g.int(1, 3) : g.pick([size, 1])));
  return shape.length < 5 && g.chance() ? [g.int(1, 3), ...widened] : widened;
}

const broadcastable = (a: Size[], b: Size[]) =>
  times(Math.min(a.length, b.length), (i) => [a.at(-1 - i), b.at(-1 - i)]).every(
    ([p, q]) => p === 1 || q === 1 || sameSize(p, q),
  );

/** A second operand that broadcasts with `x`: an earlier value, a new input or a constant. */
export function partner(g: Draft, x: Value) {
  const earlier = g.visible.filter(
    (other) =>
      other.dtype === x.dtype && other.rank <= x.rank && broadcastable(other.shape, x.shape),
  );
  const others = earlier.filter((other) => other !== x || g.chance(0.2));
  if (others.length > 0 && g.chance(0.5)) return g.pick(others);
  const range = x.dtype === 'bool' ? [0, 1] : [-2, 2];
  const shape = compatible(g, x.shape);
  return g.chance(0.3) ? g.input(x.dtype, shape, range) : weights(g, shape, range, x.dtype);
}
