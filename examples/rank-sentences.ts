// Ranks sentences by how close their meaning is to a question, with all-MiniLM-L6-v2.
import { readFile } from 'node:fs/promises';
import { Tokenizer } from '@huggingface/tokenizers';
import { load } from 'siskin';
import { runScript } from '../scripts/command.ts';
import { miniLmFiles } from '../scripts/models/catalog.ts';
import { fetchFile, type RemoteFile } from '../scripts/models/fetch.ts';

const question = 'What do small birds eat in winter?';
const sentences = [
  'The train to Oslo leaves at a quarter past nine.',
  'Finches live on alder and birch seeds during the cold months.',
  'A hot soup is the best dinner on a snowy evening.',
  'WebAssembly runs compiled code in the browser.',
  'Swallows fly south in autumn.',
];

const fetchJson = async (file: RemoteFile) =>
  JSON.parse(await readFile(await fetchFile(file), 'utf8'));

/** The mean of the tokens' vectors, scaled to length 1. */
function pool(tokenVectors: Float32Array, tokens: number): number[] {
  const width = tokenVectors.length / tokens;
  const total = new Array<number>(width).fill(0);
  tokenVectors.forEach((value, i) => {
    total[i % width] = (total[i % width] ?? 0) + value;
  });
  const length = Math.hypot(...total);
  return total.map((value) => value / length);
}

const dot = (a: number[], b: number[]) => a.reduce((sum, value, i) => sum + value * (b[i] ?? 0), 0);

await runScript(async () => {
  const tokenizer = new Tokenizer(
    await fetchJson(miniLmFiles.tokenizer),
    await fetchJson(miniLmFiles.tokenizerConfig),
  );
  const path = await fetchFile(miniLmFiles.model);

  const started = performance.now();
  const model = await load(path);
  const loaded = performance.now();

  async function embed(text: string): Promise<number[]> {
    const { ids } = tokenizer.encode(text);
    const shape = [1, ids.length];
    const { last_hidden_state: states } = await model.run({
      input_ids: { shape, data: Int32Array.from(ids) },
      attention_mask: { shape, data: new Int32Array(ids.length).fill(1) },
      token_type_ids: { shape, data: new Int32Array(ids.length) },
    });
    return pool(states?.data as Float32Array, ids.length);
  }

  const target = await embed(question);
  const ranking = [];
  for (const text of sentences) ranking.push({ text, similarity: dot(target, await embed(text)) });
  const finished = performance.now();

  console.log(`\n${question}\n`);
  for (const { text, similarity } of ranking.sort((a, b) => b.similarity - a.similarity)) {
    console.log(`${similarity.toFixed(3).padStart(8)}  ${text}`);
  }
  console.log(
    `\nLoaded in ${(loaded - started).toFixed(0)} ms. Embedded ${sentences.length + 1} sentences in ` +
      `${(finished - loaded).toFixed(0)} ms, ${model.worker ? 'in a worker' : 'on this thread'}, ` +
      `with ${model.threads} thread(s).`,
  );
  model.dispose();
});
