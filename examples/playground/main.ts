import { convert, inspect, load, type Model } from 'siskin';
import { guessInput, type InputSpec, seededInputs } from '../../scripts/models/inputs.ts';
import { type Choice, offerModels } from '../model-picker.ts';
import { count, find, make, megabytes, newestTask, rounded, say } from '../page.ts';
import { clearGraph, drawGraph } from './graph.ts';
import { enteredShapes, showInputs, showOutputs, showTimes } from './tables.ts';

const [startOpening, startRun, startSaving] = [newestTask(), newestTask(), newestTask()];
const [runButton, saveButton] = [find<HTMLButtonElement>('run'), find<HTMLButtonElement>('save')];

async function run(model: Model, specs: InputSpec[], signal: AbortSignal) {
  say('Running…');
  showOutputs(model.outputs);
  showTimes([]);
  const shapes = enteredShapes();
  const inputs = seededInputs(specs.map((spec, i) => ({ ...spec, shape: shapes[i] ?? [] })));
  showOutputs(model.outputs, new Map(Object.entries(await model.run(inputs, { signal }))));
  // The fastest profile counts: at first the browser still compiles, and Graphviz takes a core.
  let fastest = await model.profile(inputs, { signal });
  for (const end = performance.now() + 1000; performance.now() < end; ) {
    const profile = await model.profile(inputs, { signal });
    if (profile.ms < fastest.ms) fastest = profile;
  }
  const { ms, steps } = fastest;
  showTimes(steps);
  say(
    `The fastest run took ${rounded(ms)} ms: ${count(steps.length, 'step')} on ${count(model.threads, 'thread')}.`,
  );
}

async function save({ file, externalData }: Choice, signal: AbortSignal) {
  say('Converting…');
  const bytes = (await convert(file, { externalData, signal })) as Uint8Array<ArrayBuffer>;
  const download = `${file.name.replace(/\.\w+$/, '')}.siskin`;
  const href = URL.createObjectURL(new Blob([bytes]));
  make('a', { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  say(`Saved ${download} (${megabytes(bytes.length)}).`);
}

async function open(choice: Choice, signal: AbortSignal) {
  const { file, externalData, sample } = choice;
  const options = { externalData, signal };
  say(`Reading ${file.name}…`);
  // Inspecting comes first, since it also works for a model that cannot run.
  const graph = await inspect(file, options);
  showInputs(graph.inputs);
  showOutputs(graph.outputs);
  drawGraph('file', graph, signal);
  find('report').hidden = false;

  const model = await load(file, options);
  signal.addEventListener('abort', () => model.dispose());
  drawGraph('optimized', await inspect(file, { ...options, stage: 'optimized' }), signal);
  saveButton.onclick = () => startSaving((own) => save(choice, own), signal);
  saveButton.disabled = false;

  const specs = sample?.inputs ?? model.inputs.map(guessInput);
  const ports = specs.flatMap(({ name }) => model.inputs.filter((port) => port.name === name));
  showInputs(ports, new Map(specs.map(({ name, shape }) => [name, shape])));
  find('form').onsubmit = (event) => {
    event.preventDefault();
    startRun((own) => run(model, specs, own), signal);
  };
  runButton.disabled = false;
  runButton.click();
}

function close() {
  find('report').hidden = runButton.disabled = saveButton.disabled = true;
  showTimes([]);
  clearGraph('file');
  clearGraph('optimized');
}

startOpening(() =>
  offerModels('face-detection-short', (read) =>
    startOpening(async (signal) => {
      close();
      await open(await read(signal), signal);
    }),
  ),
);
