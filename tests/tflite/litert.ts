// LiteRT's interpreter, from its Python package, as the oracle for TFLite files:
//
//   const [outputs] = await runLiteRt(file, [inputs]);
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { cachedFolder } from '../../scripts/cache.ts';
import { capture } from '../../scripts/command.ts';
import { condaPrefix } from '../../scripts/toolchain/conda.ts';
import { DTYPES, type Tensors } from '../support/tensors.ts';

const PACKAGES = [
  'ai-edge-litert==2.5.1',
  'flatbuffers==26.12.11',
  'ml_dtypes==0.7.0',
  'numpy==2.4.6',
];

async function start() {
  const python = join(await condaPrefix('python', ['python=3.13', 'pip']), 'bin/python');
  const packages = await cachedFolder('litert', PACKAGES, async (folder) => {
    const options = ['--no-deps', '--only-binary=:all:', '--target', folder];
    await capture(python, ['-m', 'pip', 'install', ...options, ...PACKAGES]);
  });
  const script = fileURLToPath(new URL('litert.py', import.meta.url));
  const child = spawn(python, [script], { env: { ...process.env, PYTHONPATH: packages } });
  const server = { child, replies: createInterface(child.stdout)[Symbol.asyncIterator](), log: '' };
  child.stderr.on('data', (text) => {
    server.log += text;
  });
  // It ends with its standard input, and keeps this process alive only while it owes a reply.
  for (const handle of [child, child.stdin, child.stderr]) handle.unref();
  return server;
}

let server: Awaited<ReturnType<typeof start>> | undefined;
let queue: Promise<unknown> = Promise.resolve();

function encode(_key, value) {
  if (!ArrayBuffer.isView(value)) return value;
  const bytes = Buffer.from(value.buffer, value.byteOffset, value.byteLength);
  return { $bytes: bytes.toString('base64') };
}

async function exchange(request: object) {
  server ??= await start();
  const { child, replies } = server;
  server.log = '';
  child.stdout.ref();
  // A Buffer has turned itself into JSON by the time that a replacer is given it.
  const line = JSON.stringify(request, function (key) {
    return encode(key, this[key]);
  });
  child.stdin.write(`${line}\n`);
  const { value, done } = await replies.next();
  child.stdout.unref();
  const { result, error } = done ? { error: `it stopped. ${server.log}` } : JSON.parse(value);
  if (done) server = undefined;
  if (error) throw new Error(`LiteRT: ${error}`);
  return result;
}

/** Calls one of the commands of litert.py. */
export function askLiteRt(...request: [command: string, ...unknown[]]) {
  const reply = queue.then(() => exchange(request));
  queue = reply.catch(() => {});
  return reply;
}

export const fromBase64 = (text: string) => new Uint8Array(Buffer.from(text, 'base64'));

function decode({ dtype, shape, data }) {
  if (dtype === 'string') return { dtype, shape, data: [...data] };
  return { dtype, shape, data: new DTYPES[dtype].array(fromBase64(data).buffer) };
}

export type Kernels = 'reference' | 'builtin' | 'xnnpack';

/** The runs follow each other on one interpreter, so variables last. */
export async function runLiteRt(file: Uint8Array, runs: Tensors[], kernels: Kernels = 'reference') {
  const results: object[] = await askLiteRt('run', file, runs, kernels);
  return results.map((outputs): Tensors => {
    return Object.fromEntries(Object.entries(outputs).map(([name, t]) => [name, decode(t)]));
  });
}
