// Sentence embeddings from ONNX Runtime, in float32.
import { readFile } from 'node:fs/promises';
import { fetchMiniLmTokenizer } from '../../examples/tokenizers.ts';
import { miniLmFiles } from '../../scripts/models/catalog.ts';
import { fetchFile } from '../../scripts/models/fetch.ts';
import { runOracle } from '../support/oracle.ts';
import { tensor } from '../support/tensors.ts';

export async function peerEmbeddings(texts: string[]): Promise<number[][]> {
  const tokenizer = await fetchMiniLmTokenizer();
  const runs = texts.map((text) => {
    const { ids } = tokenizer.encode(text);
    const row = (values) => tensor('int64', [1, ids.length], values);
    return {
      input_ids: row(ids),
      attention_mask: row(ids.map(() => 1)),
      token_type_ids: row(ids.map(() => 0)),
    };
  });
  const model = new Uint8Array(await readFile(await fetchFile(miniLmFiles.model)));
  return (await runOracle(model, runs)).map(({ last_hidden_state: { data } }) => {
    const sums = Array(384).fill(0);
    for (const [i, value] of data.entries()) sums[i % 384] += value;
    return sums.map((sum) => sum / Math.hypot(...sums));
  });
}

export const dot = (a: number[], b: number[]) => a.reduce((sum, x, i) => sum + x * b[i], 0);
