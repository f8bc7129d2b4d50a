import { readFile } from 'node:fs/promises';
import Ocr from '@gutenye/ocr-node';
import { useClients } from './shared.js';

const results = await useClients(
  './models/',
  async (path) => new Uint8Array(await readFile(path)).buffer,
);
const lines = await (await Ocr.create()).detect('text.png');
console.log(JSON.stringify({ ...results, text: lines.map(({ text }) => text) }));
