import { float } from '../../support/onnx-writer.ts';
import { vector } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import { flag, floatAttribute, integers, parameter } from '../operands.ts';
import { isFixed } from '../value.ts';
import { spatialSizes } from './windows.ts';

// A float32 holds each exactly, so that ties between two nearest cells are ties in every engine.
const SCALES = [0.5, 0.75, 1, 1.5, 2, 2, 2, 2.5, 3];

const reals = (g, values) => parameter(g, vector('float32', values));

function coordinateMode(g, x, mode) {
  const modes = [undefined, 'half_pixel', 'pytorch_half_pixel', 'align_corners', 'asymmetric'];
  if (g.opset >= 19) modes.push('half_pixel_symmetric');
  if (g.opset < 13 && mode === 'nearest') modes.push('tf_half_pixel_for_nn');
  if (x.rank === 4 && mode === 'linear') modes.push('tf_crop_and_resize');
  return g.pick(modes);
}

function modeAttributes(g, mode) {
  const roundings = [undefined, 'round_prefer_floor', 'round_prefer_ceil', 'floor', 'ceil'];
  if (mode === 'nearest') return { mode: g.maybe(mode), nearest_mode: g.pick(roundings) };
  const antialias = g.opset >= 18 ? g.maybe(1, 0.2) : undefined;
  if (mode === 'linear') return { mode, antialias };
  const cubic_coeff_a = g.maybe(float(g.pick([-0.5, -0.75])));
  return { mode, antialias, cubic_coeff_a, exclude_outside: flag(g) };
}

function resize(g, x) {
  need(g.opset >= 10);
  const lengths = spatialSizes(x);
  const mode = g.pick(['nearest', 'linear', ...(x.rank === 4 && g.opset >= 11 ? ['cubic'] : [])]);
  // The oracle copies an axis whose length stays the same, whatever its scale.
  const scales = lengths.map((length) =>
    g.pick(SCALES.filter((s) => length > 1 || (s >= 1 && s !== 1.5))),
  );
  if (g.opset === 10) {
    need(mode === 'linear' || scales.every((scale) => scale >= 1));
    return g.op('Resize', [x, reals(g, [1, 1, ...scales])], { mode });
  }

  const coordinates = coordinateMode(g, x, mode);
  const isWhole = x.shape
    .slice(2)
    .every((size, i) => [size].flat().every((n) => Number.isInteger(n * scales[i])));
  const axes = g.opset >= 18 ? g.maybe(x.axes.slice(2), 0.3) : undefined;
  const outer = (values) => (axes ? [] : values);
  const bySizes =
    (axes ? x.shape.slice(2) : x.shape).every(isFixed) &&
    (isWhole || mode !== 'nearest') &&
    g.chance(0.4);
  // The specification and the oracle disagree on these where a scale gives a fractional length.
  const needsWhole = [
    'align_corners',
    'tf_crop_and_resize',
    'pytorch_half_pixel',
    'half_pixel_symmetric',
  ];
  need(bySizes || isWhole || !needsWhole.includes(coordinates));

  const crops = coordinates === 'tf_crop_and_resize';
  const attributes = {
    ...modeAttributes(g, mode),
    coordinate_transformation_mode: coordinates,
    axes,
  };
  need(!crops || (!attributes.antialias && !scales.includes(1)));
  need(coordinates !== 'tf_half_pixel_for_nn' || attributes.nearest_mode === 'floor');
  const absent = () => (g.opset < 13 ? g.constant(vector('float32', [])) : undefined);
  const edges = (low, high) => lengths.map(() => g.float(low, high));
  const roi = crops
    ? reals(g, [...outer([0, 0]), ...edges(-0.2, 0.4), ...outer([1, 1]), ...edges(0.6, 1.2)])
    : absent();
  if (crops) attributes.extrapolation_value = floatAttribute(g, -2, 2);
  if (!bySizes)
    return g.op('Resize', [x, roi, reals(g, [...outer([1, 1]), ...scales])], attributes);
  const sizes = lengths.map((length, i) => Math.floor(length * scales[i]));
  return g.op(
    'Resize',
    [x, roi, absent(), integers(g, [...outer(x.shape.slice(0, 2)), ...sizes])],
    attributes,
  );
}

export const RESIZE = { Resize: resize };
