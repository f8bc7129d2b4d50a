// The files that fuzzing starts from: those that the tests read and write.
import { readdirSync, readFileSync } from 'node:fs';
import { convert } from 'siskin';
import { readBackendTests } from '../onnx/suite.ts';
import { generate } from '../random/generate.ts';
import { toModel } from '../random/trial.ts';
import { toRten } from '../rten/converter.ts';
import { OWN_SAMPLES } from '../siskin/samples.ts';
import { CASES } from '../tflite/cases/all.ts';
import { writeTflite } from '../tflite/writer.ts';

export const MOST_BYTES = 8192;

const isSmall = (file: Uint8Array) => file.length <= MOST_BYTES;

function filesIn(path: string, extension: string) {
  const folder = new URL(path, import.meta.url);
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  return names
    .filter((name) => name.endsWith(extension))
    .map((name) => readFileSync(new URL(name, folder)));
}

/** At most `count` of the items, evenly spaced. */
function spread<T>(items: T[], count: number) {
  const step = Math.ceil(items.length / count);
  return items.filter((_, i) => i % step === 0);
}

const ownFiles: Uint8Array[] = [
  ...filesIn('../cases/', '.onnx'),
  ...OWN_SAMPLES.map(({ model }) => model),
].filter(isSmall);

/** ONNX's backend tests have every operator; the random graphs have what the optimizer rewrites. */
async function onnx(count: number) {
  const backend = (await readBackendTests())
    .filter(({ name, model }) => isSmall(model) && !name.includes('_expanded'))
    .map(({ model }) => model);
  const files = [...spread(ownFiles, count / 4), ...spread(backend, count / 2)];
  for (let seed = 0; files.length < count; seed++) {
    const file = toModel((await generate(seed)).trial);
    if (isSmall(file)) files.push(file);
  }
  return files;
}

function tflite(count: number) {
  return Promise.all(spread(CASES, count).map(({ model }) => writeTflite(model)));
}

async function rten(count: number) {
  return (await toRten(await onnx(count))).flatMap((versions, i) => versions.at(i % 2) ?? []);
}

async function siskin(count: number) {
  const files: Uint8Array[] = filesIn('../siskin/version-1/', '.siskin').filter(isSmall);
  const half = Math.ceil((count - files.length) / 2);
  if (half <= 0) return files;
  for (const source of [...(await onnx(half)), ...(await tflite(half))]) {
    try {
      files.push(await convert(source, { worker: false }));
    } catch (error) {
      if (error.code !== 'UNSUPPORTED') throw error;
    }
  }
  return files;
}

/** Each gives about `count` files of its format. */
export const SEEDS = { onnx, tflite, rten, siskin };
