import { asSiskinError } from '../engine/index.ts';
import { engineUrl, inlineCopy } from './files.ts';
import type { Platform } from './platform.ts';

// A module with one function, which uses i8x16.relaxed_swizzle.
const RELAXED_PROBE = '0061736d0100000001060160017b017b030201000a0b01090020002000fd80020b';

function fromHex(text: string): Uint8Array<ArrayBuffer> {
  // By character codes: parsing a million slices would stall the page.
  const digit = (code: number) => (code & 15) + 9 * (code >> 6);
  const bytes = new Uint8Array(text.length / 2);
  for (let at = 0; at < bytes.length; at++) {
    bytes[at] = 16 * digit(text.charCodeAt(2 * at)) + digit(text.charCodeAt(2 * at + 1));
  }
  return bytes;
}

async function compileAt(platform: Platform, location: string | URL): Promise<WebAssembly.Module> {
  const file = platform.readFile?.(location);
  if (file) return WebAssembly.compile((await file) as BufferSource);
  const response = await fetch(location);
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  // Streaming, which lets the browser cache the machine code, insists on this media type.
  return response.headers.get('content-type') === 'application/wasm'
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

async function compileOwn(platform: Platform): Promise<WebAssembly.Module> {
  const relaxed = WebAssembly.validate(fromHex(RELAXED_PROBE));
  try {
    return await compileAt(platform, engineUrl(relaxed));
  } catch (error) {
    // A bundler that left the .wasm file behind has taken the inline copy along.
    const hex = await inlineCopy(relaxed ? 'relaxed' : 'plain').catch(() => {
      throw error;
    });
    return WebAssembly.compile(fromHex(hex));
  }
}

const compiled = new Map<string | undefined, Promise<WebAssembly.Module>>();

/** Compiles the engine at a location, or else the package's best one for this machine, once. */
export function compile(platform: Platform, location?: string): Promise<WebAssembly.Module> {
  let module = compiled.get(location);
  if (!module) {
    module = (location ? compileAt(platform, location) : compileOwn(platform)).catch((cause) => {
      compiled.delete(location);
      const context = location
        ? `could not compile the engine at ${location}`
        : 'could not find and compile the engine, which the "wasm" option can supply';
      throw asSiskinError(cause, 'ENGINE_FAILED', context);
    });
    compiled.set(location, module);
  }
  return module;
}
