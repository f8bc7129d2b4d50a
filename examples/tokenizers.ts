// Reads Hugging Face's tokenizer files in Node.
import { readFile } from 'node:fs/promises';
import { Tokenizer } from '@huggingface/tokenizers';
import { ScriptError } from '../scripts/command.ts';
import { miniLmFiles } from '../scripts/models/catalog.ts';
import { fetchFile } from '../scripts/models/fetch.ts';

async function readJson(source: string) {
  try {
    if (!/^https?:/.test(source)) return JSON.parse(await readFile(source, 'utf8'));
    const response = await fetch(source);
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    return await response.json();
  } catch (error) {
    throw new ScriptError(`Cannot read ${source}: ${(error as Error).message}`);
  }
}

/** `folder` is a path or a URL. `end` is the token with which a model ends its text. */
export async function readTokenizer(folder: string) {
  const definition = await readJson(`${folder}/tokenizer.json`);
  const config = await readJson(`${folder}/tokenizer_config.json`);
  const tokenizer = new Tokenizer(definition, config);
  return { tokenizer, end: tokenizer.token_to_id(config.eos_token?.content ?? config.eos_token) };
}

export async function fetchMiniLmTokenizer() {
  return new Tokenizer(
    await readJson(await fetchFile(miniLmFiles.tokenizer)),
    await readJson(await fetchFile(miniLmFiles.tokenizerConfig)),
  );
}
