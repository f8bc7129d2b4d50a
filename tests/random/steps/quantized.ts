// Operators on quantized tensors and on weights that are quantized in blocks.
import { need } from '../draft.ts';
import { depthOf, parameters, RANGES, someType } from '../motifs/quantization.ts';
import { balanced, channelCount, times, weights } from '../operands.ts';
import { spatialSizes } from './windows.ts';

const bytes = (g, shape) => weights(g, shape, RANGES.uint8, 'uint8');

/** The stored tensor, its scale and its zero point. */
async function stored(g, x, dtype) {
  const given = parameters(g, dtype, x.peak);
  return [await g.op('QuantizeLinear', [x, ...given]), ...given];
}

const storedWeights = (g, dtype, shape, peak) => [
  weights(g, shape, RANGES[dtype], dtype),
  ...parameters(g, dtype, peak),
];

/**
 * One node that rounds its result. It is held to its definition, a float operator between
 * DequantizeLinear and QuantizeLinear, because only there does a result near a tie show.
 */
async function linear(g, op, plain, triples, attributes = {}) {
  let output = [];
  const definition = await g.scope([], async () => {
    const operands = [];
    for (const triple of triples) operands.push(await g.op('DequantizeLinear', triple));
    const y = await g.op(plain, operands, attributes);
    // As inputs or initializers, these outlast the scope.
    output = parameters(g, triples[0][0].dtype, y.peak);
    need(output.every((each) => g.initializers.includes(each) || g.inputs.includes(each)));
    return [await g.op('QuantizeLinear', [y, ...output])];
  });
  const node = g.node(op, [...triples.flat(), ...output], attributes);
  const [y] = await g.record([node], (bound) => definition.call(bound));
  return g.op('DequantizeLinear', [y, ...output]);
}

const onOne =
  (plain, attributesFor = () => ({})) =>
  async (g, x) => {
    const triples = [await stored(g, x, someType(g))];
    return linear(g, `com.microsoft.QLinear${plain}`, plain, triples, attributesFor(g, x));
  };

const onTwo = (plain) => async (g, x) => {
  const dtype = someType(g);
  const other = storedWeights(g, dtype, x.shape.slice(g.int(0, x.rank)), 1);
  return linear(g, `com.microsoft.QLinear${plain}`, plain, [await stored(g, x, dtype), other]);
};

async function linearMatMul(g, x) {
  const [dtype, depth] = [someType(g), depthOf(x)];
  const w = storedWeights(g, dtype, [depth, channelCount(g)], balanced(depth)[1]);
  return linear(g, 'QLinearMatMul', 'MatMul', [await stored(g, x, dtype), w]);
}

async function linearConv(g, x) {
  const kernel = spatialSizes(x).map(() => g.pick([1, 3]));
  const [dtype, group] = [someType(g), g.pick([1, x.shape[1]])];
  const shape = [group === 1 ? channelCount(g) : group, x.shape[1] / group, ...kernel];
  const triples = [await stored(g, x, dtype), storedWeights(g, dtype, shape, 0.3)];
  const pads = [...kernel, ...kernel].map((size) => size >> 1);
  return linear(g, 'QLinearConv', 'Conv', triples, { group, pads });
}

async function integerToFloat(g, x) {
  const depth = depthOf(x);
  const w = storedWeights(g, someType(g), [depth, channelCount(g)], balanced(depth)[1]);
  const operands = (await stored(g, x, 'uint8')).flatMap((each, i) => [each, w[i]]);
  return g.op('com.microsoft.MatMulIntegerToFloat', operands);
}

function nBits(g, x) {
  const [K, N, bits, block] = [depthOf(x), channelCount(g), g.pick([4, 4, 8]), g.pick([16, 32])];
  const blocks = Math.ceil(K / block);
  const steps = balanced(K).map((end) => end / 2 ** (bits - 1));
  const operands = [
    x,
    bytes(g, [N, blocks, (block * bits) / 8]),
    weights(g, [N, blocks], steps),
    g.chance() ? bytes(g, [N, Math.ceil((blocks * bits) / 8)]) : undefined,
  ];
  return g.op('com.microsoft.MatMulNBits', operands, { K, N, bits, block_size: block });
}

function bnb4(g, x) {
  const [K, N] = [depthOf(x), channelCount(g)];
  const [codes, peaks] = times(2, (i) => Math.ceil((K * N) / (i ? 16 : 2)));
  const operands = [x, bytes(g, [codes]), weights(g, [peaks], [0.01, balanced(K)[1]])];
  const attributes = { K, N, block_size: 16, quant_type: g.int(0, 1) };
  return g.op('com.microsoft.MatMulBnb4', operands, attributes);
}

export const QUANTIZED = {
  QLinearMatMul: linearMatMul,
  QLinearConv: linearConv,
  QLinearAdd: onTwo('Add'),
  QLinearMul: onTwo('Mul'),
  QLinearSigmoid: onOne('Sigmoid'),
  QLinearLeakyRelu: onOne('LeakyRelu', () => ({ alpha: 0.3 })),
  QLinearAveragePool: onOne('AveragePool', (g, x) => ({
    kernel_shape: spatialSizes(x).map((size) => g.int(1, Math.min(size, 3))),
  })),
  MatMulIntegerToFloat: integerToFloat,
  MatMulNBits: nBits,
  MatMulBnb4: bnb4,
};
