import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Outputs } from '../api/types.ts';
import { outputToJson } from './json.ts';
import { writeNpy } from './npy.ts';
import { formatType, toJson } from './printing.ts';
import { elementsOf, isOpaque, isTensor } from './values.ts';

const MOST_SHOWN = 8;
const LONGEST_NAME = 100;

/** An earlier file at the path stays whole until the new one is. */
export async function saveFile(path: string, content: string | Uint8Array | Uint8Array[]) {
  await mkdir(dirname(path), { recursive: true });
  const partial = `${path}.${process.pid}.partial`;
  try {
    await writeFile(partial, content);
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

export const outputsToJson = (outputs: Outputs) =>
  Object.fromEntries(Object.entries(outputs).map(([name, value]) => [name, outputToJson(value)]));

/** Writes one JSON file, or a file for each output into a folder. Gives each output's path. */
export async function saveOutputs(
  outputs: Outputs,
  target: string,
): Promise<Record<string, string>> {
  if (target.toLowerCase().endsWith('.json')) {
    await saveFile(target, `${toJson(outputsToJson(outputs))}\n`);
    return Object.fromEntries(Object.keys(outputs).map((name) => [name, target]));
  }
  const paths = new Map<string, string>();
  // Some file systems do not tell upper from lower case.
  const taken = new Set<string>();
  for (const [name, value] of Object.entries(outputs)) {
    const safe = name.replace(/[^\w.-]|^[.-]|^$/g, '_').slice(0, LONGEST_NAME);
    let stem = safe;
    for (let n = 2; taken.has(stem.toLowerCase()); n++) stem = `${safe}-${n}`;
    taken.add(stem.toLowerCase());
    const npy = isTensor(value) ? writeNpy(value) : undefined;
    const path = join(target, `${stem}.${npy ? 'npy' : 'json'}`);
    await saveFile(path, npy ?? `${toJson(outputToJson(value))}\n`);
    paths.set(name, path);
  }
  return Object.fromEntries(paths);
}

const brief = (element: unknown) =>
  typeof element === 'number' && !Number.isInteger(element)
    ? `${Number(element.toPrecision(6))}`
    : typeof element === 'string'
      ? JSON.stringify(element)
      : `${element}`;

/** An output's type, and its elements or their range. */
export function summarize(value: unknown): [type: string, contents: string] {
  if (!isTensor(value)) {
    const kind = value === null ? 'none' : value instanceof Map ? 'map' : 'sequence';
    return [kind, toJson(outputToJson(value)).slice(0, 80)];
  }
  if (isOpaque(value.dtype)) return [formatType(value), ''];
  const elements = elementsOf(value);
  if (elements.length <= MOST_SHOWN || typeof elements[0] === 'string') {
    const first = Array.from(elements).slice(0, MOST_SHOWN).map(brief).join(' ');
    return [formatType(value), elements.length > MOST_SHOWN ? `${first} ...` : first];
  }
  let [min, max, sum] = [Infinity, -Infinity, 0];
  for (const element of elements) {
    min = Math.min(min, Number(element));
    max = Math.max(max, Number(element));
    sum += Number(element);
  }
  const mean = sum / elements.length;
  return [formatType(value), `min ${brief(min)}, mean ${brief(mean)}, max ${brief(max)}`];
}
