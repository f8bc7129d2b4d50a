// Generates text with a language model, whose key-value cache lives in a stream.
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { load, type Model, type Tensor } from 'siskin';
import { runScript, ScriptError } from '../scripts/command.ts';
import { files } from '../scripts/models/exported-files.ts';
import { fetchModel } from '../scripts/models/fetch.ts';
import { readTokenizer } from './tokenizers.ts';

const usage = `npm run demo -- generate-text [PROMPT] [options]
  --model PATH|URL       a decoder with past_key_values inputs, as Optimum exports them; the
                         default is SmolLM2-135M-Instruct, exported with PyTorch on first use
  --tokenizer PATH|URL   the folder of tokenizer.json and tokenizer_config.json (the model's)
  --tokens NUMBER        the most tokens to generate (100)
  --plain                continues the prompt, where a chat model would answer it`;

/** The likeliest token after the last position. */
function likeliest({ shape, data }: Tensor): number {
  const scores = (data as Float32Array).subarray(-(shape.at(-1) ?? 0));
  return scores.indexOf(scores.reduce((a, b) => Math.max(a, b)));
}

async function* generate(model: Model, prompt: number[]): AsyncGenerator<number> {
  const names = model.inputs.map(({ name }) => name);
  const caches = names.filter((name) => name.startsWith('past_key_values'));
  if (caches.length === 0) throw new ScriptError('The model has no past_key_values inputs.');
  // Each run's `present` becomes the next one's `past`, without leaving the engine.
  using stream = model.stream({
    carry: Object.fromEntries(
      caches.map((name) => [name, name.replace('past_key_values', 'present')]),
    ),
  });
  const row = (data: number[]) => ({ shape: [1, data.length], data });
  for (let ids = prompt, past = 0; ; ) {
    const { logits } = await stream.run({
      input_ids: row(ids),
      attention_mask: row(new Array(past + ids.length).fill(1)),
      ...(names.includes('position_ids') && { position_ids: row(ids.map((_, i) => past + i)) }),
    });
    if (logits?.dtype !== 'float32') throw new ScriptError('The model has no float32 logits.');
    const token = likeliest(logits);
    yield token;
    [ids, past] = [[token], past + ids.length];
  }
}

await runScript(async () => {
  const { values, positionals } = parseArgs({
    options: {
      model: { type: 'string' },
      tokenizer: { type: 'string' },
      tokens: { type: 'string', default: '100' },
      plain: { type: 'boolean' },
      help: { type: 'boolean' },
    },
    allowPositionals: true,
  });
  if (values.help) return console.log(usage);
  if (!/^[1-9]\d*$/.test(values.tokens)) throw new ScriptError(usage);
  const source = values.model ?? (await fetchModel({ file: files.smolLm }));
  const { tokenizer, end } = await readTokenizer(values.tokenizer ?? dirname(source));
  using model = await load(source);

  const prompt = positionals.join(' ') || 'Why do birds sing?';
  const isChat = !values.plain && tokenizer.token_to_id('<|im_start|>') !== undefined;
  const chat = `<|im_start|>user\n${prompt}<|im_end|>\n<|im_start|>assistant\n`;
  const tokens: number[] = [];
  let [text, shown] = ['', 0];
  const started = performance.now();
  for await (const token of generate(model, tokenizer.encode(isChat ? chat : prompt).ids)) {
    if (token === end) break;
    tokens.push(token);
    text = tokenizer.decode(tokens, { clean_up_tokenization_spaces: false });
    // A token may end in the middle of a character.
    if (!text.endsWith('\ufffd')) {
      process.stdout.write(text.slice(shown));
      shown = text.length;
    }
    if (tokens.length === Number(values.tokens)) break;
  }
  console.log(text.slice(shown));
  const rate = (1000 * tokens.length) / (performance.now() - started);
  console.error(`${tokens.length} tokens, ${rate.toFixed(1)} a second, prompt included.`);
});
