import { float } from '../../support/onnx-writer.ts';
import { DTYPES, isFloat } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import {
  compatible,
  floatAttribute,
  narrowed,
  number,
  partner,
  times,
  weights,
} from '../operands.ts';

const unary =
  (op, since = 1, attributes = (_) => ({})) =>
  (g, x) => {
    need(g.opset >= since);
    return g.op(op, [x], attributes(g));
  };

const withAlpha = (op, since) => unary(op, since, (g) => ({ alpha: floatAttribute(g, 0.1, 1.5) }));

async function positive(g, x) {
  return g.op('Add', [await g.op('Abs', [x]), number(g, g.float(0.2, 1))]);
}

const ofPositive = (op) => async (g, x) => g.op(op, [await positive(g, x)]);

export function clip(
  g,
  x,
  [low, high] = [g.maybe(g.float(-1, 0), 0.8), g.maybe(g.float(0, 2), 0.8)],
) {
  if (g.opset >= 11) return g.op('Clip', [x, number(g, low), number(g, high)]);
  return g.op('Clip', [x], { min: float(low), max: float(high) });
}

export const ACTIVATIONS = {
  Relu: unary('Relu'),
  Clip: (g, x) => clip(g, x),
  Relu6: (g, x) => clip(g, x, [0, 6]),
  LeakyRelu: unary('LeakyRelu', 1, (g) => ({ alpha: floatAttribute(g, -0.5, 1.5) })),
  PRelu: (g, x) => g.op('PRelu', [x, weights(g, narrowed(g, x.shape), [-0.5, 1.5])]),
  Sigmoid: unary('Sigmoid'),
  Tanh: unary('Tanh'),
  HardSigmoid: unary('HardSigmoid', 1, (g) => ({
    alpha: floatAttribute(g, 0.1, 1),
    beta: floatAttribute(g, 0, 1),
  })),
  HardSwish: unary('HardSwish', 14),
  Gelu: unary('Gelu', 20, (g) => ({ approximate: g.pick([undefined, 'none', 'tanh']) })),
  Elu: withAlpha('Elu', 1),
  Celu: withAlpha('Celu', 12),
  ThresholdedRelu: withAlpha('ThresholdedRelu', 10),
  Selu: unary('Selu', 1, (g) => ({
    alpha: floatAttribute(g, 0.5, 2),
    gamma: floatAttribute(g, 0.5, 2),
  })),
  Softplus: unary('Softplus'),
  Softsign: unary('Softsign'),
  Mish: unary('Mish', 18),
};

export const UNARY = {
  Abs: unary('Abs'),
  Neg: unary('Neg'),
  Exp: unary('Exp'),
  Erf: unary('Erf', 9),
  Sin: unary('Sin'),
  Cos: unary('Cos'),
  Floor: unary('Floor'),
  Ceil: unary('Ceil'),
  Round: unary('Round', 11),
  Sign: unary('Sign', 9),
  Sqrt: ofPositive('Sqrt'),
  Log: ofPositive('Log'),
  Reciprocal: ofPositive('Reciprocal'),
};

/** Signed numbers that every operator takes at this opset. */
const isNumber = (g, { dtype }, integersSince = 7) =>
  dtype === 'float32' || (['int32', 'int64'].includes(dtype) && g.opset >= integersSince);

const binary = (op) => (g, x) => {
  need(isNumber(g, x) && (isFloat(x.dtype) || x.peak < 1000));
  return g.op(op, g.shuffled([x, partner(g, x)]));
};

const variadic = (op, integersSince) => (g, x) => {
  need(g.opset >= 8 && isNumber(g, x, integersSince));
  const third = times(g.int(0, 1), () => weights(g, [], [-1, 1], x.dtype));
  return g.op(op, g.chance(0.1) ? [x] : g.shuffled([x, partner(g, x), ...third]));
};

const divisor = (g, x) =>
  weights(
    g,
    compatible(g, x.shape),
    g.pick([
      [1, 4],
      [-4, -1],
    ]),
    x.dtype,
  );

function divide(g, x) {
  need(isNumber(g, x));
  return g.op('Div', [x, divisor(g, x)]);
}

function modulo(g, x) {
  need(g.opset >= 10 && isNumber(g, x));
  return g.op('Mod', [x, divisor(g, x)], { fmod: isFloat(x.dtype) ? 1 : g.int(0, 1) });
}

async function power(g, x) {
  need(x.dtype === 'float32');
  const exponentType = g.opset >= 12 ? g.pick(['float32', 'int64']) : 'float32';
  if (g.chance()) return g.op('Pow', [x, number(g, g.int(1, 4), exponentType)]);
  const exponent = g.chance()
    ? number(g, g.pick([0, 0.5, -0.5, -1, 1.5]))
    : weights(g, compatible(g, x.shape));
  return g.op('Pow', [await positive(g, x), exponent]);
}

export const ARITHMETIC = {
  Add: binary('Add'),
  Sub: binary('Sub'),
  Mul: binary('Mul'),
  Div: divide,
  Mod: modulo,
  Pow: power,
  Max: variadic('Max', 12),
  Min: variadic('Min', 12),
  Sum: variadic('Sum', Infinity),
  Mean: variadic('Mean', Infinity),
};

function compare(g, x, other = partner(g, x)) {
  need(isNumber(g, x, 9));
  const since = { Less: 7, Greater: 7, Equal: 11, LessOrEqual: 12, GreaterOrEqual: 12 };
  return g.op(g.pick(Object.keys(since).filter((op) => g.opset >= since[op])), [x, other]);
}

async function logic(g, x) {
  const truth = x.dtype === 'bool' ? x : await compare(g, x);
  const op = g.pick(['Not', 'And', 'Or', 'Xor']);
  return g.op(op, op === 'Not' ? [truth] : [truth, partner(g, truth)]);
}

async function where(g, x) {
  need(g.opset >= 9 && isNumber(g, x));
  const other = partner(g, x);
  const condition = g.chance()
    ? await compare(g, x, other)
    : weights(g, narrowed(g, x.shape), [0, 1], 'bool');
  return g.op('Where', [condition, ...g.shuffled([x, other])]);
}

async function replaceNaN(g, x) {
  need(g.opset >= 9 && x.dtype === 'float32');
  return g.op('Where', [await g.op('IsNaN', [x]), number(g, 0), x]);
}

const CAST_TARGETS = ['float32', 'float16', 'float64', 'int8', 'int16', 'int32', 'int64', 'bool'];

// A rare type is cast straight back, as the oracle has few operators for it.
async function cast(g, x) {
  const target = g.pick(CAST_TARGETS);
  // Out of range is undefined, and the steps of a float16 are too fine for the twins to find.
  need(x.peak < 127 && (target !== 'float16' || x.isExact));
  const y = await g.op('Cast', [x], { to: DTYPES[target].onnx });
  if (['int32', 'int64', 'bool'].includes(target) && g.chance()) return y;
  const back = await g.op('Cast', [y], { to: DTYPES.float32.onnx });
  g.visible.splice(g.visible.indexOf(y), 1);
  return back;
}

export const LOGIC = { comparison: compare, logic, Where: where, IsNaN: replaceNaN, Cast: cast };
