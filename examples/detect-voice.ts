// Finds the speech in a WAV file with Silero VAD, whose recurrent state lives in a stream.
import { readFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { load } from 'siskin';
import { runScript, ScriptError } from '../scripts/command.ts';
import { findModel } from '../scripts/models/catalog.ts';
import { fetchFile, fetchModel } from '../scripts/models/fetch.ts';
import { conversation } from '../scripts/models/samples.ts';
import { readWav } from './wav.ts';

const usage = `npm run demo -- detect-voice [FILE.wav]
Prints when each stretch of speech starts and ends. The default is a sample conversation.`;

// The model hears 32 ms at a time, after the last 4 ms of the frame before.
const [RATE, FRAME, CONTEXT] = [16000, 512, 64];
// Speech starts above one probability and lasts above a lower one, across short pauses.
const [STARTS, LASTS, PAUSE_SECONDS] = [0.5, 0.35, 0.2];

await runScript(async () => {
  const { values, positionals } = parseArgs({
    options: { help: { type: 'boolean' } },
    allowPositionals: true,
  });
  if (values.help) return console.log(usage);
  if (positionals.length > 1) throw new ScriptError(usage);
  const sound = readWav(await readFile(positionals[0] ?? (await fetchFile(conversation))), RATE);

  using model = await load(await fetchModel(findModel('silero-vad-v5')), { worker: false });
  using stream = model.stream({
    carry: { state: 'stateN' },
    initial: { state: { shape: [2, 1, 128], data: new Float32Array(256) } },
  });
  const input = { shape: [1, CONTEXT + FRAME], data: new Float32Array(CONTEXT + FRAME) };
  const output = new Float32Array(1);
  const stretches: { start: number; end: number }[] = [];

  for (let at = 0; at < sound.length; at += FRAME) {
    const frame = sound.subarray(at, at + FRAME);
    input.data.copyWithin(0, FRAME).fill(0, CONTEXT).set(frame, CONTEXT);
    stream.runSync({ input, sr: RATE }, { into: { output } });

    const [probability = 0] = output;
    const [start, end] = [at / RATE, (at + frame.length) / RATE];
    const last = stretches.at(-1);
    if (last && start - last.end < PAUSE_SECONDS && probability > LASTS) last.end = end;
    else if (probability > STARTS) stretches.push({ start, end });
  }

  for (const { start, end } of stretches) {
    console.log(`${start.toFixed(2).padStart(7)} to ${end.toFixed(2).padStart(7)} s`);
  }
  const spoken = stretches.reduce((sum, { start, end }) => sum + end - start, 0);
  console.log(`Speech fills ${spoken.toFixed(1)} of ${(sound.length / RATE).toFixed(1)} seconds.`);
});
