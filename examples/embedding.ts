// Sentence embeddings with all-MiniLM-L6-v2, in a page or in Node.
import type { Tokenizer } from '@huggingface/tokenizers';
import type { Model } from 'siskin';

/** The model reads 256 tokens at a time, two of which mark the start and the end. */
const WINDOW = 254;

/** The mean of the tokens' vectors, scaled to length 1. A long text is read window by window. */
export async function embed(
  model: Model,
  tokenizer: Tokenizer,
  text: string,
  signal?: AbortSignal,
): Promise<number[]> {
  const [start = 0, ...words] = tokenizer.encode(text).ids;
  const end = words.pop() ?? 0;
  const total: number[] = [];
  do {
    const ids = [start, ...words.splice(0, WINDOW), end];
    const shape = [1, ids.length];
    const inputs = {
      input_ids: { shape, data: ids },
      attention_mask: { shape, data: ids.map(() => 1) },
      token_type_ids: { shape, data: ids.map(() => 0) },
    };
    const { last_hidden_state: states } = await model.run(inputs, { signal });
    const vectors = states?.data as Float32Array;
    const width = vectors.length / ids.length;
    vectors.forEach((value, i) => {
      total[i % width] = (total[i % width] ?? 0) + value;
    });
  } while (words.length > 0);
  const length = Math.hypot(...total);
  return total.map((value) => value / length);
}

/** The cosine of the angle between two embeddings: 1 for the same meaning, near 0 for none shared. */
export const similarity = (a: number[], b: number[]) =>
  a.reduce((sum, value, i) => sum + value * (b[i] ?? 0), 0);
