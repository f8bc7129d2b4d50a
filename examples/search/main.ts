import { Tokenizer } from '@huggingface/tokenizers';
import { load, type Model } from 'siskin';
import { embed, similarity } from '../embedding.ts';
import { bar, count, download, find, newestTask, progressOf, rounded, row, say } from '../page.ts';
import { sentences } from './sentences.ts';

const [query, corpus] = [find<HTMLInputElement>('query'), find<HTMLTextAreaElement>('sentences')];
const embeddings = new Map<string, number[]>();
const start = newestTask();

async function search(model: Model, tokenizer: Tokenizer, signal: AbortSignal) {
  const lines = [...new Set(corpus.value.split('\n').filter((line) => line.trim()))];
  for (const line of lines.filter((line) => !embeddings.has(line))) {
    say('Reading the sentences…');
    embeddings.set(line, await embed(model, tokenizer, line, signal));
  }
  if (!query.value.trim()) {
    find('found').hidden = true;
    return say('Type a question.');
  }

  const started = performance.now();
  const target = await embed(model, tokenizer, query.value, signal);
  const closest = lines
    .map((line) => ({ line, score: similarity(target, embeddings.get(line) ?? []) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, 6);
  find('results').replaceChildren(
    ...closest.map(({ line, score }) => row(line, bar(score), score.toFixed(2))),
  );
  find('found').hidden = closest.length === 0;
  say(`Searched ${count(lines.length, 'sentence')} in ${rounded(performance.now() - started)} ms.`);
}

const readJson = async (name: string) =>
  JSON.parse(await (await download(`/files/${name}`, 'the tokenizer')).text());

corpus.value = sentences;
start(async () => {
  const tokenizer = new Tokenizer(
    await readJson('tokenizer.json'),
    await readJson('tokenizer_config.json'),
  );
  const onProgress = progressOf('the model (23 MB)');
  const model = await load('/files/minilm-int8-16.onnx', { onProgress });
  // A keystroke aborts the search that the one before it began.
  const update = () => start((signal) => search(model, tokenizer, signal));
  query.oninput = update;
  corpus.oninput = update;
  update();
});
