// Convolutions and pools, over one to three spatial axes.
import { elementCount } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import { balanced, channelCount, flag, times, weights } from '../operands.ts';
import { isFixed, least } from '../value.ts';

/** The least length of each spatial axis. */
export function spatialSizes(x) {
  need(x.rank >= 3 && x.rank <= 5 && isFixed(x.shape[1]) && x.shape[1] <= 140);
  need(x.shape.slice(1).every((size) => least(size) > 0));
  return x.shape.slice(2).map(least);
}

const unlessAll = (g, list, usual) => (list.every((each) => each === usual) ? g.maybe(list) : list);

// The square, undilated windows that have kernels of their own come up as often as all the others.
function window(g, sizes, { dilates, padsPastKernel }) {
  const square = g.maybe(g.pick([1, 1, 2, 3, 3, 3, sizes.length < 3 ? 5 : 1]));
  const stride = g.pick([1, 1, 2]);
  const auto_pad = g.maybe(g.pick(['SAME_UPPER', 'SAME_LOWER', 'VALID', 'NOTSET']), 0.2);
  const isSame = auto_pad?.startsWith('SAME');
  const hasPads = !isSame && auto_pad !== 'VALID';
  const axes = sizes.map((size) => {
    const kernel = square ?? g.int(1, Math.min(size + 1, 4));
    const mostPad = !hasPads ? 0 : padsPastKernel ? kernel : kernel - 1;
    const pad = () =>
      square && g.chance(0.9) ? Math.min(mostPad, kernel >> 1) : g.int(0, mostPad);
    const [before, after] = [pad(), pad()];
    // The oracle has no SAME padding for a dilated window, and crops for a stride above the kernel.
    const dilation = dilates && !square && !isSame && size > 3 ? g.pick([1, 1, 2, 3]) : 1;
    const step = Math.min(square ? stride : g.pick([1, 1, 2, 3]), isSame ? kernel : 3);
    need(isSame || (kernel - 1) * dilation < size + before + after);
    return { kernel, step, dilation, before, after };
  });
  const each = (key) => axes.map((axis) => axis[key]);
  return {
    kernel_shape: each('kernel'),
    strides: unlessAll(g, each('step'), 1),
    dilations: dilates ? unlessAll(g, each('dilation'), 1) : undefined,
    pads: hasPads ? unlessAll(g, [...each('before'), ...each('after')], 0) : undefined,
    auto_pad,
  };
}

function grouping(g, channels) {
  const divisors = times(channels, (i) => i + 1).filter((each) => channels % each === 0);
  const group = g.pick([1, 1, channels, g.pick(divisors)]);
  const perGroup =
    group === 1 ? g.pick([channels, channelCount(g), channelCount(g)]) : g.pick([1, 1, 1, 2, 3]);
  return { group, inputs: channels / group, outputs: perGroup };
}

export async function conv(g, x, makeWeights = (shape, range) => weights(g, shape, range)) {
  const attributes = window(g, spatialSizes(x), { dilates: true, padsPastKernel: true });
  const kernel = attributes.kernel_shape;
  const { group, inputs, outputs } = grouping(g, x.shape[1]);
  const w = await makeWeights(
    [group * outputs, inputs, ...kernel],
    balanced(inputs * elementCount(kernel)),
  );
  const bias = g.chance() ? weights(g, [group * outputs]) : undefined;
  return g.op('Conv', [x, w, bias], {
    ...attributes,
    kernel_shape: g.maybe(kernel, 0.7),
    group: group === 1 ? g.maybe(1) : group,
  });
}

/** A convolution that keeps the spatial size. */
export function sameConv(g, x, channels, { size = 1, group = 1 } = {}) {
  const kernel = spatialSizes(x).map(() => size);
  const inputs = x.shape[1] / group;
  const w = weights(g, [channels, inputs, ...kernel], balanced(inputs * elementCount(kernel)));
  const pads = [...kernel, ...kernel].map(() => size >> 1);
  return g.op('Conv', [x, w, g.chance() ? weights(g, [channels]) : undefined], { pads, group });
}

export function convTranspose(g, x) {
  const sizes = spatialSizes(x);
  const doubles = g.chance(0.25);
  const kernel = sizes.map(() => (doubles ? 2 : g.int(1, 4)));
  const strides = sizes.map(() => (doubles ? 2 : g.int(1, sizes.length < 3 ? 3 : 2)));
  const dilations = sizes.map(() => (doubles ? 1 : g.pick([1, 1, 1, 2])));
  const full = sizes.map((size, i) => (size - 1) * strides[i] + (kernel[i] - 1) * dilations[i] + 1);
  const crop = (i) => g.int(0, Math.min(2, (full[i % sizes.length] - 1) >> 1));
  const paddings = [
    {},
    {
      pads: times(2 * sizes.length, crop),
      output_padding: g.maybe(strides.map((stride) => g.int(0, stride - 1))),
    },
  ];
  // Before opset 11 the specification split an odd amount of padding the other way.
  if (g.opset >= 11 && kernel.every((size, i) => size >= strides[i])) {
    paddings.push({ auto_pad: g.pick(['SAME_UPPER', 'SAME_LOWER', 'VALID']) });
  }
  if (g.opset >= 11 && x.shape.slice(2).every(isFixed)) {
    paddings.push({ output_shape: full.map((size, i) => size - crop(i)) });
  }
  const { group, inputs, outputs } = grouping(g, x.shape[1]);
  const w = weights(g, [x.shape[1], outputs, ...kernel], balanced(inputs * kernel[0]));
  const bias = g.chance() ? weights(g, [group * outputs]) : undefined;
  return g.op('ConvTranspose', [x, w, bias], {
    ...g.pick(paddings),
    kernel_shape: g.maybe(kernel),
    strides: unlessAll(g, strides, 1),
    dilations: unlessAll(g, dilations, 1),
    group,
  });
}

function poolWindow(g, x, dilatesSince) {
  const attributes = window(g, spatialSizes(x), { dilates: g.opset >= dilatesSince });
  return { ...attributes, ceil_mode: g.opset >= 10 && !attributes.auto_pad ? flag(g) : undefined };
}

export async function maxPool(g, x) {
  const attributes = poolWindow(g, x, 10);
  if (g.opset < 8 || g.chance(0.9)) return g.op('MaxPool', [x], attributes);
  return (await g.opWithOutputs(2, 'MaxPool', [x], { ...attributes, storage_order: flag(g) }))[0];
}

export const averagePool = (g, x) =>
  g.op('AveragePool', [x], { ...poolWindow(g, x, 19), count_include_pad: flag(g) });

const globalPool = (op) => (g, x) => {
  need(x.rank >= 3 && x.rank <= 5);
  return g.op(op, [x]);
};

export const WINDOWS = {
  Conv: conv,
  ConvTranspose: convTranspose,
  MaxPool: maxPool,
  AveragePool: averagePool,
  GlobalAveragePool: globalPool('GlobalAveragePool'),
  GlobalMaxPool: globalPool('GlobalMaxPool'),
};
