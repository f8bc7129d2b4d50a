import { load } from 'siskin';
import { checkAgreement } from '../../bench/agreement.ts';
import { median } from '../../bench/statistics.ts';
import { guessInput } from '../../scripts/models/inputs.ts';
import { type Choice, offerModels, type ReadChoice } from '../model-picker.ts';
import { bar, count, find, make, newestTask, rounded, row, say } from '../page.ts';
import { type Lane, openLane, settingsOf } from './lane.ts';

const [WARM_UP_MS, ROUNDS, TURN_MS, REST_MS] = [1000, 6, 250, 100];
const threadChoice = find<HTMLSelectElement>('threads');
const start = newestTask();

async function peerFor(file: File) {
  if ((await file.slice(4, 8).text()) === 'TFL3') return 'LiteRT.js';
  if (/\.(rten|siskin)$/i.test(file.name)) {
    throw new Error('Only ONNX and TFLite have a peer here.');
  }
  return 'onnxruntime-web';
}

async function guessInputs(file: File, signal: AbortSignal, signature?: string) {
  const model = await load(file, { signal, signature });
  model.dispose();
  return { inputs: model.inputs.map(guessInput), signature };
}

async function inputsFor({ file, sample }: Choice, signal: AbortSignal) {
  if (sample) return { inputs: sample.inputs, signature: undefined };
  // Where a TFLite file has a signature, LiteRT.js goes by its names. Converters write this one.
  return guessInputs(file, signal, 'serving_default').catch(() => guessInputs(file, signal));
}

async function compareOutputs(ours: Lane, peer: Lane, { sample }: Choice) {
  const [actual, expected] = [await ours.call('outputs'), await peer.call('outputs')];
  try {
    const error = checkAgreement(ours.name, actual, expected, sample);
    return `The outputs agree: they differ by ${error.toExponential(1)} at most (relative RMS).`;
  } catch (error) {
    return `The outputs differ. ${(error as Error).message}. In 8 bits, rounding alone can do that.`;
  }
}

function showTimes(lanes: Lane[]) {
  const longest = Math.max(...lanes.map(({ times }) => median(times)));
  find('times').replaceChildren(
    ...lanes.map(({ name, times }) =>
      row(name, bar(median(times) / longest), `${rounded(median(times))} ms`),
    ),
  );
  find('result').hidden = false;
}

async function race(choice: Choice, modelUrl: string, signal: AbortSignal) {
  const { inputs, signature } = await inputsFor(choice, signal);
  const task = { modelUrl, inputs, threads: Number(threadChoice.value) };
  const peerName = await peerFor(choice.file);
  signal.throwIfAborted();
  const [ours, peer] = [openLane('siskin', signal), openLane(peerName, signal)];
  for (const lane of [ours, peer]) {
    say(`Loading ${lane.name}…`);
    await lane.call('open', task, settingsOf(lane.name, task.threads, signature));
  }
  find('agreement').textContent = await compareOutputs(ours, peer, choice);
  say('Warming up…');
  for (const lane of [ours, peer]) await lane.call('time', WARM_UP_MS);

  for (let round = 1; round <= ROUNDS; round++) {
    say(`Round ${round} of ${ROUNDS}…`);
    for (const lane of round % 2 ? [ours, peer] : [peer, ours]) {
      // The other engine's threads spin for a while after its turn.
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
      lane.times.push(...(await lane.call('time', TURN_MS)));
    }
    showTimes([ours, peer]);
  }
  const ratio = median(peer.times) / median(ours.times);
  const [winner, loser] = ratio >= 1 ? [ours, peer] : [peer, ours];
  say(`${winner.name} is ${Math.max(ratio, 1 / ratio).toFixed(2)} times as fast as ${loser.name}.`);
}

async function raceAndClean(read: ReadChoice, signal: AbortSignal) {
  find('result').hidden = true;
  const choice = await read(signal);
  const [modelUrl, finish] = [URL.createObjectURL(choice.file), new AbortController()];
  try {
    await race(choice, modelUrl, AbortSignal.any([signal, finish.signal]));
  } finally {
    finish.abort();
    URL.revokeObjectURL(modelUrl);
  }
}

const cores = crossOriginIsolated ? navigator.hardwareConcurrency : 1;
for (const threads of [1, 2, 4, 8].filter((threads) => threads <= cores)) {
  threadChoice.append(make('option', { value: `${threads}` }, count(threads, 'thread')));
}

start(() =>
  offerModels('face-landmark', (read) => {
    find('start').onclick = () => start((signal) => raceAndClean(read, signal));
    start(async () => {
      find('result').hidden = true;
      say('Ready to race.');
    });
  }),
);
