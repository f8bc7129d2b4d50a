// Lets the visitor choose a sample model, pick a file, or drop one on the page.
import type { ModelEntry } from '../scripts/models/catalog.ts';
import { download, find, make } from './page.ts';

export interface Choice {
  file: File;
  /** The other files that came with it, by name. */
  externalData: Record<string, File>;
  sample?: ModelEntry;
}

export type ReadChoice = (signal: AbortSignal) => Promise<Choice>;

/** Calls `onChoice` now, for the sample named `first`, and at every change. */
export async function offerModels(first: string, onChoice: (read: ReadChoice) => void) {
  const [select, picker] = [find<HTMLSelectElement>('sample'), find<HTMLInputElement>('file')];
  const list = await download('/files/models.json', 'the list of models');
  const samples: ModelEntry[] = JSON.parse(await list.text());

  function chooseSample() {
    const sample = samples[select.selectedIndex] as ModelEntry;
    const name = `${sample.name}.${sample.format}`;
    find('about').textContent = `${sample.about}. Licence: ${sample.licence}.`;
    onChoice(async (signal) => {
      const file = new File([await download(`/files/${name}`, name, signal)], name);
      return { file, externalData: {}, sample };
    });
  }

  function chooseFiles(files: File[]) {
    const file = files.find(({ name }) => /\.(onnx|tflite|rten|siskin)$/i.test(name)) ?? files[0];
    if (!file) return;
    const others = files.filter((other) => other !== file);
    const externalData = Object.fromEntries(others.map((other) => [other.name, other]));
    select.selectedIndex = -1;
    picker.value = '';
    find('about').textContent = `${file.name}, which stays on this device.`;
    onChoice(async () => ({ file, externalData }));
  }

  select.append(
    ...samples.map(({ name, format }) => make('option', { value: name }, `${name}.${format}`)),
  );
  select.value = first;
  select.onchange = chooseSample;
  picker.onchange = () => chooseFiles([...(picker.files ?? [])]);
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    chooseFiles([...(event.dataTransfer?.files ?? [])]);
  };
  chooseSample();
}
