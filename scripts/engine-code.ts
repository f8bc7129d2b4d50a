import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

const codeSection = 10;
const dataSection = 11;

class WasmCursor {
  #position = 0;

  constructor(private readonly bytes: Uint8Array) {}

  get done(): boolean {
    return this.#position >= this.bytes.length;
  }

  leb128(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.#position++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  sizedBytes(): Uint8Array {
    const size = this.leb128();
    this.#position += size;
    return this.bytes.subarray(this.#position - size, this.#position);
  }
}

function sectionsOf(wasm: Uint8Array): Map<number, Uint8Array> {
  const cursor = new WasmCursor(wasm.subarray(8));
  const sections = new Map<number, Uint8Array>();
  while (!cursor.done) sections.set(cursor.leb128(), cursor.sizedBytes());
  return sections;
}

function folderOf(objectFile: string): string {
  const library = /lib(xnnpack|pthreadpool)\.a/.exec(objectFile)?.[1];
  const source = /siskin_\w+\.dir\/(src\/\w+)/.exec(objectFile)?.[1];
  return (
    library ?? source ?? (objectFile.startsWith('bindings/') ? 'bindings' : 'C and C++ libraries')
  );
}

/** In the linker's map, a line with an object file is followed by one with the function's name. */
function foldersByFunction(linkerMap: string): Map<string, string> {
  const entries = linkerMap.matchAll(/^ +- +\w+ +\w+ +(.+):\(.+\)\n +- +\w+ +\w+ +(.+)$/gm);
  return new Map([...entries].map(([, object = '', name = '']) => [name, folderOf(object)]));
}

/** The symbol map has a line `index:name` for each function, with punctuation escaped as \hh. */
function functionNames(symbolMap: string): string[] {
  const character = (_: string, hex: string) => String.fromCharCode(Number.parseInt(hex, 16));
  const lines = symbolMap.trimEnd().split('\n');
  return lines.map((line) => line.replace(/^\d+:/, '').replace(/\\([0-9a-f]{2})/g, character));
}

/** The functions of a linked engine by the folder that they come from, and its data. */
export async function engineCodeByFolder(buildFolder: string): Promise<Map<string, Uint8Array[]>> {
  const read = (path: string) => readFile(join(buildFolder, path));
  const sections = sectionsOf(await read('bindings/engine.wasm'));
  const folders = foldersByFunction(String(await read('engine.map')));
  const code = new WasmCursor(sections.get(codeSection) ?? new Uint8Array());
  // Imported functions come first, and have no code.
  const names = functionNames(String(await read('bindings/engine.js.symbols'))).slice(
    -code.leb128(),
  );

  const groups = new Map([['data', [sections.get(dataSection) ?? new Uint8Array()]]]);
  for (const name of names) {
    // wasm-opt adds a number to a name that occurs twice.
    const folder = folders.get(name) ?? folders.get(name.replace(/[._]\d+$/, '')) ?? 'other';
    groups.set(folder, [...(groups.get(folder) ?? []), code.sizedBytes()]);
  }
  return groups;
}
