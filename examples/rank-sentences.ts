// Ranks sentences by how close their meaning is to a question, with all-MiniLM-L6-v2.
import { load } from 'siskin';
import { runScript } from '../scripts/command.ts';
import { miniLmFiles } from '../scripts/models/catalog.ts';
import { fetchFile } from '../scripts/models/fetch.ts';
import { embed, similarity } from './embedding.ts';
import { fetchMiniLmTokenizer } from './tokenizers.ts';

const question = 'What do small birds eat in winter?';
const sentences = [
  'The train to Oslo leaves at a quarter past nine.',
  'Finches live on alder and birch seeds during the cold months.',
  'A hot soup is the best dinner on a snowy evening.',
  'WebAssembly runs compiled code in the browser.',
  'Swallows fly south in autumn.',
];

await runScript(async () => {
  const tokenizer = await fetchMiniLmTokenizer();
  const path = await fetchFile(miniLmFiles.model);

  const started = performance.now();
  const model = await load(path);
  const loaded = performance.now();

  const target = await embed(model, tokenizer, question);
  const ranking = [];
  for (const text of sentences) {
    ranking.push({ text, similarity: similarity(target, await embed(model, tokenizer, text)) });
  }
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
