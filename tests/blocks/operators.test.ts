import { load } from 'siskin';
import { relativeRms, tensorDifference } from '../support/compare.ts';
import { CONFIGURATIONS, ENGINES } from '../support/engines.ts';
import { runOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { tensor, valuesOf, vector } from '../support/tensors.ts';
import { bnb4Case, type Case, gatherCase, modelOf, nBitsCase } from './cases.ts';

async function run(given: Case, options = {}, fed = ['x']) {
  const { file, inputs } = modelOf(given, fed);
  const model = await load(file, options);
  try {
    return (await model.run(inputs)).y;
  } finally {
    model.dispose();
  }
}

async function byOracle(given: Case) {
  const { file, inputs } = modelOf(given, ['x']);
  return (await runOracle(file, [inputs]))[0].y;
}

/** MatMulNBits as its specification has it, in float64. */
function byDefinition({ operands, attributes: { K, N, bits, block_size: block } }: Case) {
  const { codes, zeroPoints, groups } = operands;
  const [x, scales, zeros, bias] = ['x', 'scales', 'zeroPoints', 'bias'].map(
    (name) => operands[name] && valuesOf(operands[name]),
  );
  const blocks = Math.ceil(K / block);
  const field = (bytes, i) => (bytes[(i * bits) >> 3] >> ((i * bits) & 7)) & ((1 << bits) - 1);
  const zerosPerColumn = (Math.ceil((blocks * bits) / 8) * 8) / bits;
  const zeroOf = (n, at) => {
    if (!zeros) return 1 << (bits - 1);
    const isPacked = zeroPoints.dtype === 'uint8';
    return isPacked ? field(zeros, n * zerosPerColumn + at) : zeros[n * blocks + at];
  };
  const weights = Float64Array.from({ length: N * K }, (_, i) => {
    const [n, k] = [(i / K) | 0, i % K];
    const at = groups?.data[k] ?? (k / block) | 0;
    return (field(codes.data, n * blocks * block + k) - zeroOf(n, at)) * scales[n * blocks + at];
  });
  const y = Array.from({ length: (x.length / K) * N }, (_, i) => {
    const [row, n] = [(i / N) | 0, i % N];
    let sum = bias?.[n] ?? 0;
    for (let k = 0; k < K; k++) sum += x[row * K + k] * weights[n * K + k];
    return sum;
  });
  return tensor(operands.x.dtype, operands.x.shape.with(-1, N), y);
}

/** The seeds on which some configuration is off. */
async function faults(count: number, make, reference, tolerance, mayFeed = []) {
  const found = [];
  for (let seed = 0; seed < count; seed++) {
    const random = new Random(seed);
    const given = make(random);
    const expected = await reference(given);
    const fed = ['x', ...mayFeed.filter(() => random.chance(0.15))];
    for (const { name, options } of CONFIGURATIONS) {
      const difference = tensorDifference(await run(given, options, fed), expected, tolerance);
      if (difference) found.push(`seed ${seed}, ${name}: ${difference}`);
    }
  }
  return found;
}

describe('MatMulNBits', () => {
  const weights = ['codes', 'scales', 'zeroPoints', 'groups', 'bias'];
  const withChoices = (choices) => (random) => nBitsCase(random, choices);

  test('is as accurate as float32 for every width, block and kind of zero point', async () => {
    expect(await faults(120, nBitsCase, byDefinition, { rms: 5e-6 }, weights)).toEqual([]);
  });

  test('agrees with ONNX Runtime', async () => {
    const make = (random) => nBitsCase(random, { zeros: random.pick(['none', 'packed']), N: 21 });
    expect(await faults(30, make, byOracle, { rms: 5e-6 })).toEqual([]);
    const floatZeros = withChoices({ bits: 4, zeros: 'float', K: 128, block: 32 });
    expect(await faults(5, floatZeros, byOracle, { rms: 5e-6 })).toEqual([]);
  });

  test('takes the block of each row from g_idx', async () => {
    const make = withChoices({ grouped: true, N: 13 });
    expect(await faults(15, make, byDefinition, { rms: 5e-6 }, weights)).toEqual([]);
  });

  test('rounds only its result to float16', async () => {
    const make = withChoices({ dtype: 'float16', N: 21 });
    expect(await faults(15, make, byDefinition, { rms: 2e-4 }, weights)).toEqual([]);
  });

  test('at accuracy level 4 has no more than the error of 8-bit inputs', async () => {
    const make = withChoices({ level: 4, N: 43 });
    expect(await faults(40, make, byDefinition, { rms: 8e-3 }, weights)).toEqual([]);
  });

  describe.each(ENGINES)('on $name', ({ wasm }) => {
    const oneRow = (choices = {}) =>
      nBitsCase(new Random(1), { rows: [1], K: 512, N: 40, bits: 4, block: 32, ...choices });

    test.each([2, 4, 8])('the largest sums of %i-bit codes do not overflow', async (bits) => {
      for (const level of [0, 4]) {
        const given = oneRow({ bits, block: 512, zeros: 'none', level });
        given.operands.codes.data.fill(255);
        given.operands.x.data.fill(-1);
        expect(relativeRms(await run(given, { wasm }), byDefinition(given))).toBeLessThan(1e-6);
      }
    });

    test.each([0, 1e-25, 1e30])('inputs of size %d keep their accuracy', async (size) => {
      const given = oneRow();
      given.operands.bias = undefined;
      given.operands.x.data = given.operands.x.data.map((x) => x * size);
      expect(relativeRms(await run(given, { wasm }), byDefinition(given))).toBeLessThan(1e-6);
    });

    test.each([NaN, Infinity])('an input of %d leaves no result finite', async (value) => {
      const given = oneRow();
      given.operands.x.data[77] = value;
      expect((await run(given, { wasm })).data.filter(Number.isFinite)).toHaveLength(0);
    });
  });

  test.each([
    [{ K: 60 }, 'INVALID_MODEL'],
    [{ N: 9 }, 'INVALID_MODEL'],
    [{ block_size: 0 }, 'INVALID_MODEL'],
    [{ block_size: 48 }, 'INVALID_MODEL'],
    [{ bits: 3 }, 'UNSUPPORTED'],
    [{ weight_prepacked: 1 }, 'UNSUPPORTED'],
  ])('refuses %j, which does not fit its weights', async (wrong, code) => {
    const given = nBitsCase(new Random(1), { rows: [1], K: 64, N: 8, bits: 4, block: 32 });
    Object.assign(given.attributes, wrong);
    await expect(run(given)).rejects.toMatchObject({ code });
  });
});

describe('MatMulBnb4', () => {
  test('agrees with ONNX Runtime', async () => {
    expect(await faults(30, bnb4Case, byOracle, { rms: 5e-6 }, ['codes', 'scales'])).toEqual([]);
  });

  // ONNX Runtime's own kernel misreads the weights without transB.
  test('without transB multiplies by the transpose of the same weights', async () => {
    const identity = (size) =>
      tensor(
        'float32',
        [size, size],
        Array.from({ length: size * size }, (_, i) => i % (size + 1) === 0),
      );
    const given = bnb4Case(new Random(3));
    const { K, N } = given.attributes;
    given.operands.x = identity(K);
    const { data } = await byOracle(given);
    const transposed = data.map((_, i) => data[(i % K) * N + Math.floor(i / K)]);
    given.operands.x = identity(N);
    given.attributes.transB = 0;
    const expected = tensor('float32', [N, K], transposed);
    expect(tensorDifference(await run(given), expected, { rtol: 1e-6 })).toBeUndefined();
  });
});

describe('GatherBlockQuantized', () => {
  test('agrees with ONNX Runtime', async () => {
    expect(await faults(60, gatherCase, byOracle, { rtol: 1e-6 })).toEqual([]);
  });

  test('gives zeros for an index out of range', async () => {
    const y = await run({
      op: 'GatherBlockQuantized',
      operands: {
        codes: tensor('uint8', [2, 1], [0x9a, 0x7f]),
        x: vector('int64', [2, -1, -3, 0]),
        scales: tensor('float32', [2, 1], [1, 10]),
      },
      attributes: { block_size: 16 },
    });
    expect([...y.data]).toEqual([0, 0, 70, -10, 0, 0, 2, 1]);
  });
});
