// Embeds each text file of a folder, and prints the vectors, or the files that answer a question.
import { readdir, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { load } from 'siskin';
import { runScript, ScriptError } from '../scripts/command.ts';
import { miniLmFiles } from '../scripts/models/catalog.ts';
import { fetchFile } from '../scripts/models/fetch.ts';
import { embed, similarity } from './embedding.ts';
import { fetchMiniLmTokenizer } from './tokenizers.ts';

const usage = `npm run demo -- embed-folder FOLDER [--query TEXT]
Prints a line of JSON, { file, embedding }, for each .txt and .md file in FOLDER and below.
  --query TEXT   lists the files by their closeness to TEXT instead`;

async function textFiles(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => !entry.isDirectory() && /\.(txt|md)$/i.test(entry.name))
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)))
    .sort();
}

await runScript(async () => {
  const { values, positionals } = parseArgs({
    options: { query: { type: 'string' }, help: { type: 'boolean' } },
    allowPositionals: true,
  });
  if (values.help) return console.log(usage);
  const [folder] = positionals;
  if (!folder || positionals.length > 1) throw new ScriptError(usage);
  const files = await textFiles(folder);
  if (files.length === 0) throw new ScriptError(`${folder} has no .txt or .md file.`);

  const tokenizer = await fetchMiniLmTokenizer();
  using model = await load(await fetchFile(miniLmFiles.model));
  const query = values.query && (await embed(model, tokenizer, values.query));
  const ranking = [];
  for (const file of files) {
    const embedding = await embed(model, tokenizer, await readFile(join(folder, file), 'utf8'));
    if (query) ranking.push({ file, score: similarity(query, embedding) });
    else console.log(JSON.stringify({ file, embedding }));
  }
  for (const { file, score } of ranking.sort((a, b) => b.score - a.score)) {
    console.log(`${score.toFixed(3).padStart(6)}  ${file}`);
  }
});
