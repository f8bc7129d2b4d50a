// One attention layer with random weights, behind the inputs and outputs that Optimum exports.
import { node, writeModel } from '../support/onnx-writer.ts';
import { loadOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { tensor, vector } from '../support/tensors.ts';

export const WORDS = Array.from({ length: 40 }, (_, i) => `w${i}`);
const [HEADS, SIZE, WIDTH] = [2, 8, 16];
const PASTS = ['past_key_values.0.key', 'past_key_values.0.value'];
const PRESENTS = ['present.0.key', 'present.0.value'];

export const tokenizer = {
  added_tokens: [],
  normalizer: null,
  pre_tokenizer: { type: 'WhitespaceSplit' },
  post_processor: null,
  decoder: null,
  model: {
    type: 'WordPiece',
    unk_token: 'w0',
    vocab: Object.fromEntries(WORDS.map((w, i) => [w, i])),
  },
};

const random = new Random(1);
const weights = (rows: number, columns: number) =>
  random.tensor('float32', [rows, columns], [-1, 1]);
const cache = (length: string) => ['float32', ['batch_size', HEADS, length, SIZE]];

export const languageModel = writeModel({
  opset: 23,
  inputs: {
    input_ids: ['int64', ['batch_size', 'sequence_length']],
    attention_mask: ['int64', ['batch_size', 'total_length']],
    position_ids: ['int64', ['batch_size', 'sequence_length']],
    ...Object.fromEntries(PASTS.map((name) => [name, cache('past_length')])),
  },
  initializers: {
    words: weights(WORDS.length, WIDTH),
    positions: weights(128, WIDTH),
    ...Object.fromEntries([...'qkv'].map((part) => [`${part}.w`, weights(WIDTH, WIDTH)])),
    head: weights(WIDTH, WORDS.length),
    rows: vector('int64', [1, -1, 1]),
  },
  nodes: [
    node('Gather', ['words', 'input_ids'], 'word'),
    node('Gather', ['positions', 'position_ids'], 'position'),
    node('Add', ['word', 'position'], 'x'),
    ...[...'qkv'].map((part) => node('MatMul', ['x', `${part}.w`], part)),
    node('Reshape', ['input_ids', 'rows'], 'column'),
    node('Mul', ['column', 'attention_mask'], 'grid'),
    node('Equal', ['grid', 'column'], 'visible'),
    node('Attention', ['q', 'k', 'v', 'visible', ...PASTS], ['mixed', ...PRESENTS], {
      q_num_heads: HEADS,
      kv_num_heads: HEADS,
      is_causal: 1,
    }),
    node('MatMul', ['mixed', 'head'], 'logits'),
  ],
  outputs: {
    logits: 'float32',
    ...Object.fromEntries(PRESENTS.map((name) => [name, cache('total_length')])),
  },
});

/** The likeliest tokens by ONNX Runtime, which reads the whole text again for each. */
export async function peerContinuation(prompt: number[], count: number) {
  const oracle = await loadOracle(languageModel);
  const ids = [...prompt];
  const row = (values) => tensor('int64', [1, ids.length], values);
  while (ids.length < prompt.length + count) {
    const { logits } = await oracle.run({
      input_ids: row(ids),
      attention_mask: row(ids.map(() => 1)),
      position_ids: row(ids.map((_, i) => i)),
      ...Object.fromEntries(
        PASTS.map((name) => [name, tensor('float32', [1, HEADS, 0, SIZE], [])]),
      ),
    });
    const scores = [...logits.data.slice(-WORDS.length)];
    ids.push(scores.indexOf(Math.max(...scores)));
  }
  await oracle.dispose();
  return ids.slice(prompt.length);
}
