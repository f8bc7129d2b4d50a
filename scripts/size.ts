import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { buildRoot } from './cmake.ts';
import { projectRoot, runScript, ScriptError } from './command.ts';
import { engineCodeByFolder } from './engine-code.ts';
import { buildPackage } from './package.ts';
import { formatTable } from './table.ts';

const budget = 430_000;

/** A page downloads all of these scripts, and one of these engines. */
const scripts = ['index.js', 'siskin-worker.js'];
const engines = ['siskin.wasm', 'siskin-relaxed.wasm'];

interface Size {
  name: string;
  raw: number;
  brotli: number;
}

function sizeOf(name: string, content: Uint8Array): Size {
  return { name, raw: content.length, brotli: brotliCompressSync(content).length };
}

function sizesInDist(names: string[]): Promise<Size[]> {
  const read = (name: string) => readFile(join(projectRoot, 'dist', name));
  return Promise.all(names.map(async (name) => sizeOf(name, await read(name))));
}

const kilobytes = (bytes: number) => (bytes / 1000).toFixed(1);

function print(title: string, sizes: Size[]) {
  const rows = sizes.map(({ name, raw, brotli }) => [name, kilobytes(raw), kilobytes(brotli)]);
  console.log(`\n${formatTable([title, 'kB', 'brotli kB'], rows)}`);
}

await runScript(async () => {
  await buildPackage();
  const code = await engineCodeByFolder(join(buildRoot, 'relaxed'));
  const folders = [...code].map(([folder, bodies]) => sizeOf(folder, Buffer.concat(bodies)));
  print(
    'relaxed engine, each part compressed alone',
    folders.sort((a, b) => b.brotli - a.brotli),
  );

  const scriptSizes = await sizesInDist(scripts);
  const engineSizes = await sizesInDist(engines);
  print('file', [...scriptSizes, ...engineSizes]);
  const largerEngine = Math.max(...engineSizes.map(({ brotli }) => brotli));
  const download = scriptSizes.reduce((total, { brotli }) => total + brotli, largerEngine);
  console.log(
    `\nA page downloads at most ${kilobytes(download)} kB of ${kilobytes(budget)} allowed.`,
  );
  if (download > budget) throw new ScriptError('The download is over its budget.');
});
