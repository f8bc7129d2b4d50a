// How long each model takes to load from its own format and from a .siskin file, in Node.
import { readFile } from 'node:fs/promises';
import { convert, load, type Model } from 'siskin';
import { runScript } from '../scripts/command.ts';
import { findModel, models } from '../scripts/models/catalog.ts';
import { fetchModel } from '../scripts/models/fetch.ts';
import { tfliteSets } from '../scripts/models/tflite-sets.ts';
import { formatTable } from '../scripts/table.ts';
import { geometricMean } from './statistics.ts';
import { takeTurns } from './turns.ts';

async function medianLoadTimes(files: Uint8Array[]): Promise<number[]> {
  let model: Model | undefined;
  const sides = files.map((file) => async () => {
    model = await load(file, { worker: false, threads: 1 });
  });
  return takeTurns(sides, { warmUpRounds: 2, rounds: 9, afterTurn: () => model?.dispose() });
}

await runScript(async () => {
  const names = process.argv.slice(2);
  const seen = new Set<string>();
  const rows: string[][] = [];
  const ratios: number[] = [];
  for (const entry of names.length > 0
    ? names.map(findModel)
    : [...models, ...tfliteSets['tflite-sparse']]) {
    const path = await fetchModel(entry);
    if (seen.has(path)) continue;
    seen.add(path);
    const original = await readFile(path);
    const files = [original, await convert(original, { worker: false })];
    const [before = 0, after = 0] = await medianLoadTimes(files);
    ratios.push(before / after);
    rows.push([
      entry.name,
      entry.format,
      ...files.map(({ length }) => (length / 1e6).toFixed(2)),
      ...[before, after].map((ms) => ms.toFixed(1)),
      `${(before / after).toFixed(1)}×`,
    ]);
  }
  const header = ['model', 'format', 'MB', '.siskin MB', 'load ms', '.siskin load ms', 'faster'];
  console.log(
    `${formatTable(header, rows)}\n\nGeometric mean: ${geometricMean(ratios).toFixed(1)}×`,
  );
});
