// MobileNetV2 with seeded weights: as a float TFLite file, and quantized to int8 as TensorFlow's
// converter does it, in TFLite and in ONNX.
import { node, writeModel } from '../support/onnx-writer.ts';
import { Random } from '../support/random.ts';
import { scalar, vector } from '../support/tensors.ts';
import { runLiteRt } from '../tflite/litert.ts';
import { operator, writeTflite } from '../tflite/writer.ts';

export const IMAGE = [1, 224, 224, 3];

/** Expansion, channels, repeats and stride. */
const STAGES = [
  [1, 16, 1, 1],
  [6, 24, 2, 2],
  [6, 32, 3, 2],
  [6, 64, 4, 2],
  [6, 96, 3, 1],
  [6, 160, 3, 2],
  [6, 320, 1, 1],
];

/** Each layer has its output's name and shape. Weights are [outputs, size, size, inputs]. */
function seededLayers() {
  const random = new Random(1);
  const layers = [];
  const add = (layer) => layers[layers.push({ name: `layer${layers.length}`, ...layer }) - 1];
  const conv = (x, channels, { size = 1, stride = 1, depthwise = false, clips = true }) => {
    const inputs = depthwise ? 1 : x.shape[3];
    const bound = Math.sqrt((clips ? 6 : 2) / (size * size * inputs));
    return add({
      ...{ op: depthwise ? 'DEPTHWISE_CONV_2D' : 'CONV_2D', inputs: [x], size, stride, clips },
      shape: [1, x.shape[1] / stride, x.shape[2] / stride, channels],
      weights: random.tensor('float32', [channels, size, size, inputs], [-bound, bound]),
      bias: random.tensor('float32', [channels], [-0.1, 0.1]),
    });
  };
  let x = conv({ name: 'image', shape: IMAGE }, 32, { size: 3, stride: 2 });
  for (const [expansion, channels, repeats, stride] of STAGES) {
    for (let i = 0; i < repeats; i++) {
      let y = expansion > 1 ? conv(x, x.shape[3] * expansion, {}) : x;
      y = conv(y, y.shape[3], { size: 3, stride: i > 0 ? 1 : stride, depthwise: true });
      y = conv(y, channels, { clips: false });
      x = i > 0 ? add({ op: 'ADD', inputs: [x, y], shape: y.shape }) : y;
    }
  }
  x = add({ op: 'AVERAGE_POOL_2D', inputs: [conv(x, 1280, {})], shape: [1, 1, 1, 1280] });
  conv(x, 1000, { clips: false }).name = 'logits';
  return layers;
}

/** TFLite has a depthwise layer's channels last. */
function inTfliteOrder({ op, weights }) {
  if (op === 'CONV_2D') return weights;
  const [channels, size] = weights.shape;
  const { data } = weights;
  const moved = data.map((_, i) => data[(i % channels) * size * size + Math.floor(i / channels)]);
  return { ...weights, shape: [1, size, size, channels], data: moved, axis: 3 };
}

function optionsOf({ op, stride, clips }) {
  const conv = { strideW: stride, strideH: stride, fusedActivationFunction: clips ? 3 : 0 };
  if (op === 'CONV_2D') return { Conv2D: conv };
  if (op === 'DEPTHWISE_CONV_2D') return { DepthwiseConv2D: { ...conv, depthMultiplier: 1 } };
  if (op === 'ADD') return { Add: {} };
  return { Pool2D: { padding: 1, strideW: 1, strideH: 1, filterWidth: 7, filterHeight: 7 } };
}

/** With `ranges`, int8 between a float input and a float output. */
function toTflite(layers, outputs: string[], ranges?) {
  const tensors = { image: { dtype: 'float32', shape: IMAGE } };
  const stored = (name) => (ranges ? `${name}/int8` : name);
  const declare = (name, shape) => {
    tensors[stored(name)] = { dtype: ranges ? 'int8' : 'float32', shape, ...ranges?.[name] };
  };
  const operators = layers.map((layer) => {
    const { name, op, shape, weights, bias } = layer;
    const inputs = layer.inputs.map((x) => stored(x.name));
    declare(name, shape);
    if (weights) {
      Object.assign(tensors, { [`${name}/w`]: inTfliteOrder(layer), [`${name}/b`]: bias });
      inputs.push(`${name}/w`, `${name}/b`);
    }
    return operator(op, inputs, [stored(name)], optionsOf(layer));
  });
  if (ranges) {
    declare('image', IMAGE);
    tensors.logits = { dtype: 'float32', shape: layers.at(-1).shape };
    operators.unshift(operator('QUANTIZE', ['image'], [stored('image')]));
    operators.push(operator('DEQUANTIZE', [stored('logits')], ['logits']));
  }
  return writeTflite({ tensors, inputs: ['image'], operators, outputs });
}

function rangeOf({ data }) {
  let [low, high] = [0, 0];
  for (const value of data) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const scale = Math.fround((high - low) / 255);
  return { scale, zeroPoint: Math.round(-128 - low / scale) };
}

/** Symmetric weights with a scale for each output channel, and a bias in the sums' unit. */
function quantized(layer, ranges) {
  if (!layer.weights) return layer;
  const { abs, floor, fround, max, round } = Math;
  const { shape, data } = layer.weights;
  const depth = data.length / shape[0];
  const scale = Array.from({ length: shape[0] }, (_, channel) =>
    fround(max(...data.subarray(channel * depth, (channel + 1) * depth).map(abs)) / 127),
  );
  const unit = scale.map((each) => fround(each * ranges[layer.inputs[0].name].scale));
  const weights = Int8Array.from(data, (value, i) => round(value / scale[floor(i / depth)]));
  const bias = Int32Array.from(layer.bias.data, (value, i) => round(value / unit[i]));
  return {
    ...layer,
    weights: { dtype: 'int8', shape, data: weights, scale },
    bias: { dtype: 'int32', shape: [shape[0]], data: bias, scale: unit },
  };
}

/** With uint8 activations, on which ONNX Runtime is fastest. */
function toOnnx(layers, ranges) {
  const initializers = {};
  const nodes = [];
  const constant = (name, tensor) => {
    initializers[name] = tensor;
    return name;
  };
  const apply = (op, inputs, name, attributes = {}) => {
    nodes.push(node(op, inputs, name, attributes));
    return name;
  };
  const rounded = (x, name) => {
    const parameters = [
      constant(`${name}/scale`, scalar('float32', ranges[name].scale)),
      constant(`${name}/zero`, scalar('uint8', ranges[name].zeroPoint + 128)),
    ];
    const stored = apply('QuantizeLinear', [x, ...parameters], `${name}/uint8`);
    apply('DequantizeLinear', [stored, ...parameters], `${name}/float`);
  };
  const dequantized = (name, tensor) => {
    const scale = constant(`${name}/scale`, vector('float32', tensor.scale));
    const zero = constant(
      `${name}/zero`,
      vector(
        tensor.dtype,
        tensor.scale.map(() => 0),
      ),
    );
    return apply('DequantizeLinear', [constant(name, tensor), scale, zero], `${name}/float`, {
      axis: 0,
    });
  };
  rounded(apply('Transpose', ['image'], 'planes', { perm: [0, 3, 1, 2] }), 'image');
  for (const { name, op, shape, size, stride, weights, bias, ...layer } of layers) {
    const inputs = layer.inputs.map((x) => `${x.name}/float`);
    if (!weights) {
      rounded(apply(op === 'ADD' ? 'Add' : 'GlobalAveragePool', inputs, `${name}/sum`), name);
      continue;
    }
    const [outputs, , , channels] = weights.shape;
    const [taps, depth] = [size * size, size * size * channels];
    const data = weights.data.map(
      (_, i) =>
        weights.data[i - (i % depth) + (i % taps) * channels + Math.floor((i % depth) / taps)],
    );
    inputs.push(
      dequantized(`${name}/w`, { ...weights, shape: [outputs, channels, size, size], data }),
      dequantized(`${name}/b`, bias),
    );
    const [before, after] = [stride > 1 ? 0 : size >> 1, size >> 1];
    const attributes = {
      strides: [stride, stride],
      pads: [before, before, after, after],
      group: op === 'CONV_2D' ? 1 : outputs,
    };
    // The range of a clipped layer does its clipping.
    rounded(apply('Conv', inputs, `${name}/sum`, attributes), name);
  }
  apply('Transpose', ['logits/float'], 'logits', { perm: [0, 2, 3, 1] });
  const inputs = { image: ['float32', IMAGE] };
  return writeModel({ inputs, initializers, nodes, outputs: { logits: 'float32' } });
}

export async function seededMobileNet() {
  const layers = seededLayers();
  const image = new Random(2).tensor('float32', IMAGE);
  const names = layers.map(({ name }) => name);
  const [values] = await runLiteRt(await toTflite(layers, names), [{ image }], 'xnnpack');
  const ranges = Object.fromEntries(
    Object.entries({ image, ...values }).map(([name, value]) => [name, rangeOf(value)]),
  );
  const pool = layers.at(-2);
  // TFLite's pooling keeps its input's parameters.
  ranges[pool.name] = ranges[pool.inputs[0].name];
  const stored = layers.map((layer) => quantized(layer, ranges));
  return {
    float: await toTflite(layers, ['logits']),
    tflite: await toTflite(stored, ['logits'], ranges),
    onnx: toOnnx(stored, ranges),
  };
}

export const int8MobileNet = async () => (await seededMobileNet()).tflite;
