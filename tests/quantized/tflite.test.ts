// TFLite's quantized layers run on the integers, within one step of its reference kernels.
import { load } from 'siskin';
import { ENGINES } from '../support/engines.ts';
import { Random } from '../support/random.ts';
import { runLiteRt } from '../tflite/litert.ts';
import { operator, writeTflite } from '../tflite/writer.ts';
import { RANGES } from './sweep.ts';

const times = (length: number, make) => Array.from({ length }, make);

/** Old uint8 files have one scale and any zero point; int8 ones are symmetric for each channel. */
function weighted(random: Random, x, shape: number[], axis: number) {
  const isOld = x.dtype === 'uint8';
  const scale = times(isOld ? 1 : shape[axis], () => Math.fround(random.float(0.002, 0.004)));
  const stored = random.tensor(x.dtype, shape, isOld ? [0, 255] : [-127, 127]);
  return {
    w: { ...stored, scale, axis, zeroPoint: isOld ? random.int(100, 150) : 0 },
    b: {
      ...random.tensor('int32', [shape[axis]], [-9000, 9000]),
      scale: scale.map((each) => each * x.scale),
    },
  };
}

function convolution(random: Random, x, isDepthwise: boolean) {
  const [size, stride] = [random.pick([1, 3, 3, 5]), random.int(1, 2)];
  const [batch, height, width, inputs] = x.shape;
  const depthMultiplier = random.pick([1, 1, 1, 2]);
  const channels = isDepthwise ? inputs * depthMultiplier : random.pick([5, 16, 72]);
  const options = { strideW: stride, strideH: stride, fusedActivationFunction: random.int(0, 3) };
  return {
    shape: [batch, Math.ceil(height / stride), Math.ceil(width / stride), channels],
    operands: isDepthwise
      ? weighted(random, x, [1, size, size, channels], 3)
      : weighted(random, x, [channels, size, size, inputs], 0),
    options: isDepthwise
      ? { DepthwiseConv2D: { ...options, depthMultiplier } }
      : { Conv2D: options },
  };
}

const binary = (table: string) => (random: Random, x) => ({
  shape: x.shape,
  operands: {
    other: {
      ...x,
      ...random.tensor(x.dtype, x.shape.slice(random.int(0, 3)), RANGES[x.dtype]),
      scale: 0.013,
    },
  },
  options: { [table]: { fusedActivationFunction: random.int(0, 3) } },
});

const LAYERS = {
  CONV_2D: (random, x) => convolution(random, x, false),
  DEPTHWISE_CONV_2D: (random, x) => convolution(random, x, true),
  FULLY_CONNECTED: (random, x) => ({
    shape: [x.shape[0] * x.shape[1] * x.shape[2], 24],
    operands: weighted(random, x, [24, x.shape[3]], 0),
    options: { FullyConnected: { fusedActivationFunction: random.int(0, 3) } },
  }),
  ADD: binary('Add'),
  SUB: binary('Sub'),
  MUL: binary('Mul'),
};

describe.each(['int8', 'uint8'])('on %s', (dtype) => {
  test.each(Object.keys(LAYERS))('%s', async (op) => {
    for (let seed = 0; seed < 8; seed++) {
      const random = new Random(seed);
      const zeroPoint = () => RANGES[dtype][0] + random.int(60, 190);
      const size = [random.int(1, 2), random.int(3, 9), random.int(3, 20), random.pick([3, 8, 20])];
      const x = { dtype, shape: size, scale: 0.02, zeroPoint: zeroPoint() };
      const { shape, operands, options } = LAYERS[op](random, x);
      const file = await writeTflite({
        tensors: { x, ...operands, y: { dtype, shape, scale: 0.031, zeroPoint: zeroPoint() } },
        inputs: ['x'],
        operators: [operator(op, ['x', ...Object.keys(operands)], ['y'], options)],
        outputs: ['y'],
      });
      const inputs = { x: random.tensor(dtype, size, RANGES[dtype]) };
      const [expected] = await runLiteRt(file, [inputs]);
      for (const { wasm } of ENGINES) {
        const model = await load(file, { wasm, worker: false });
        const [{ y }, { steps }] = [await model.run(inputs), await model.profile(inputs)];
        model.dispose();
        expect(y.shape).toEqual(shape);
        expect([...y.data].filter((value, i) => Math.abs(value - expected.y.data[i]) > 1)).toEqual(
          [],
        );
        expect(steps.map((step) => step.op).filter((name) => name !== 'Reshape')).toEqual([
          expect.stringMatching(/^Integer/),
        ]);
      }
    }
  });
});
