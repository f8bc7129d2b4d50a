// Two-layer decoders with a key-value cache, in the forms that exporters write.
import { float, node, writeModel } from '../support/onnx-writer.ts';
import { Random } from '../support/random.ts';
import { scalar, vector } from '../support/tensors.ts';

const [HEADS, GROUPS, SIZE] = [4, 2, 16];
export const WIDTH = HEADS * SIZE;
const CACHES = ['0k', '0v', '1k', '1v'];
export const CARRY = Object.fromEntries(CACHES.map((id) => [`past${id}`, `present${id}`]));
const heads = { num_heads: HEADS, kv_num_heads: GROUPS };

function inPieces(i: number) {
  const split = (part) => [
    node('Reshape', [`${part}${i}`, part === 'q' ? 'queryShape' : 'keyShape'], `${part}${i}.split`),
    node('Transpose', [`${part}${i}.split`], `${part}${i}.heads`, { perm: [0, 2, 1, 3] }),
  ];
  const repeat = (part, present = `present${i}${part}`, name = `${part}${i}`) => [
    node('Concat', [`past${i}${part}`, `${name}.heads`], present, { axis: -2 }),
    node('Shape', [present], `${name}.batch`, { end: 1 }),
    node('Shape', [present], `${name}.rest`, { start: 2 }),
    node('Concat', [`${name}.batch`, 'heads', `${name}.rest`], `${name}.shape`, { axis: 0 }),
    node('Unsqueeze', [present, 'two'], `${name}.wide`),
    // PyTorch replaces each -1 of the shape.
    node('Concat', [`${name}.batch`, 'repeats', `${name}.rest`], `${name}.asked`, { axis: 0 }),
    node('Equal', [`${name}.asked`, 'minusOne'], `${name}.kept`),
    node('Where', [`${name}.kept`, 'one', `${name}.asked`], `${name}.target`),
    node('Expand', [`${name}.wide`, `${name}.target`], `${name}.spread`),
    node('Reshape', [`${name}.spread`, `${name}.shape`], `${name}.all`),
  ];
  return [
    ...['q', 'k', 'v'].flatMap(split),
    ...['k', 'v'].flatMap((part) => repeat(part)),
    node('Transpose', [`k${i}.all`], `keys${i}`, { perm: [0, 1, 3, 2] }),
    node('MatMul', [`q${i}.heads`, `keys${i}`], `products${i}`),
    node('Mul', [`products${i}`, 'quarter'], `scores${i}`),
    node('Add', [`scores${i}`, 'mask'], `masked${i}`),
    node('Softmax', [`masked${i}`], `weights${i}`),
    node('MatMul', [`weights${i}`, `v${i}.all`], `mixed${i}`),
    node('Transpose', [`mixed${i}`], `rows${i}`, { perm: [0, 2, 1, 3] }),
    node('Reshape', [`rows${i}`, 'flatShape'], `x${i + 1}`),
  ];
}

const projected = (i) => [`q${i}`, `k${i}`, `v${i}`];
const pasts = (i) => [`past${i}k`, `past${i}v`];
const results = (i) => [`x${i + 1}`, `present${i}k`, `present${i}v`];

export const FORMS = {
  pieces: inPieces,
  Attention: (i) => [
    node('Attention', [...projected(i), '', ...pasts(i)], results(i), {
      q_num_heads: HEADS,
      kv_num_heads: GROUPS,
      is_causal: 1,
    }),
  ],
  GroupQueryAttention: (i) => [
    node(
      'com.microsoft.GroupQueryAttention',
      [...projected(i), ...pasts(i), 'last', 'total'],
      results(i),
      {
        ...heads,
        scale: float(0.3),
      },
    ),
  ],
};

/** Its last step fails for a `pick` out of range, after the caches have been written. */
export function decoder(form: keyof typeof FORMS) {
  const random = new Random(1);
  const weights = [0, 1].flatMap((i) =>
    projected(i).map((name, at) => [
      `${name}.w`,
      random.tensor('float32', [WIDTH, (at ? GROUPS : HEADS) * SIZE], [-0.3, 0.3]),
    ]),
  );
  const cache = (length) => ['float32', ['batch', GROUPS, length, SIZE]];
  return writeModel({
    opset: { '': 23, 'com.microsoft': 1 },
    inputs: {
      x0: ['float32', ['batch', 'tokens', WIDTH]],
      mask: ['float32', ['all']],
      last: ['int32', ['batch']],
      total: ['int32', []],
      pick: ['int64', []],
      ...Object.fromEntries(CACHES.map((id) => [`past${id}`, cache('past')])),
    },
    initializers: {
      ...Object.fromEntries(weights),
      queryShape: vector('int64', [0, 0, HEADS, SIZE]),
      keyShape: vector('int64', [0, 0, GROUPS, SIZE]),
      flatShape: vector('int64', [0, 0, WIDTH]),
      repeats: vector('int64', [GROUPS, HEADS / GROUPS]),
      minusOne: scalar('int64', -1),
      one: scalar('int64', 1),
      heads: vector('int64', [HEADS]),
      two: vector('int64', [2]),
      quarter: scalar('float32', 0.25),
    },
    nodes: [
      ...[0, 1].flatMap((i) => [
        ...projected(i).map((name) => node('MatMul', [`x${i}`, `${name}.w`], name)),
        ...FORMS[form](i),
      ]),
      node('Gather', ['x2', 'pick'], 'y', { axis: 1 }),
    ],
    outputs: {
      y: 'float32',
      ...Object.fromEntries(CACHES.map((id) => [`present${id}`, cache('all')])),
    },
  });
}

export function tokens(random: Random, batch: number, past: number, count: number) {
  return {
    x0: random.tensor('float32', [batch, count, WIDTH]),
    mask: random.tensor('float32', [past + count]),
    last: vector('int32', Array(batch).fill(past + count - 1)),
    total: scalar('int32', past + count),
    pick: scalar('int64', count - 1),
  };
}

export function emptyCaches(batch: number) {
  const empty = { dtype: 'float32', shape: [batch, GROUPS, 0, SIZE], data: new Float32Array() };
  return Object.fromEntries(Object.keys(CARRY).map((name) => [name, empty]));
}
