// What a page downloads besides its model.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { projectRoot } from './command.ts';

export const downloadBudget = 430_000;

/** A page downloads all of these scripts, and one of these engines. */
const scripts = ['index.js', 'siskin-worker.js'];
const engines = ['siskin.wasm', 'siskin-relaxed.wasm'];

export interface Size {
  name: string;
  raw: number;
  brotli: number;
}

export function sizeOf(name: string, content: Uint8Array): Size {
  return { name, raw: content.length, brotli: brotliCompressSync(content).length };
}

export function servedFiles(): Promise<Size[]> {
  const read = (name: string) => readFile(join(projectRoot, 'dist', name));
  return Promise.all([...scripts, ...engines].map(async (name) => sizeOf(name, await read(name))));
}

/** In bytes after brotli, with the larger engine. */
export async function downloadSize(files?: Size[]): Promise<number> {
  const sizes = (files ?? (await servedFiles())).map(({ brotli }) => brotli);
  const engine = Math.max(...sizes.slice(scripts.length));
  return sizes.slice(0, scripts.length).reduce((total, size) => total + size, engine);
}
