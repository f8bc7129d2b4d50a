// The files that fuzzing starts from: those of tests/cases, and those that the tests write.
import { readdirSync, readFileSync } from 'node:fs';
import { convert } from 'siskin';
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

/** Kept, since three formats start from them. */
const onnxFiles: Uint8Array[] = [
  ...filesIn('../cases/', '.onnx'),
  ...OWN_SAMPLES.map(({ model }) => model),
].filter(isSmall);
let nextSeed = 0;

async function onnx(count: number) {
  while (onnxFiles.length < count) {
    const file = toModel((await generate(nextSeed++)).trial);
    if (isSmall(file)) onnxFiles.push(file);
  }
  return onnxFiles.slice(0, count);
}

async function tflite(count: number) {
  const files = [];
  const step = Math.ceil(CASES.length / count);
  for (let i = 0; i < CASES.length; i += step) files.push(await writeTflite(CASES[i].model));
  return files;
}

async function rten(count: number) {
  return (await toRten(await onnx(count))).flatMap((versions, i) => versions.at(i % 2) ?? []);
}

async function siskin(count: number) {
  const files: Uint8Array[] = filesIn('../siskin/version-1/', '.siskin').filter(isSmall);
  const half = Math.ceil((count - files.length) / 2);
  if (half <= 0) return files;
  for (const source of [...(await onnx(half)), ...(await tflite(half))]) {
    files.push(await convert(source, { worker: false }));
  }
  return files;
}

/** Each gives about `count` files of its format. */
export const SEEDS = { onnx, tflite, rten, siskin };
