import { aborted } from '../client/abort.ts';
import type { Platform } from '../client/platform.ts';
import { asSiskinError, inOnePiece, invalidInput } from '../engine/index.ts';
import type { FileBytes } from '../engine/stored-file.ts';
import { fetchCached } from './cache.ts';
import { classOf, describe } from './describe.ts';
import { readInPieces } from './pieces.ts';
import { amended } from './requests.ts';
import type { LoadOptions, ModelSource } from './types.ts';

export interface ModelFile extends FileBytes {
  /** Where a download came from in the end. */
  url?: string;
}

export type Reading = Pick<LoadOptions, 'onProgress' | 'signal' | 'cache'>;

function whole(bytes: Uint8Array, borrowed: boolean, { onProgress }: Reading): ModelFile {
  onProgress?.({ loaded: bytes.length, total: bytes.length });
  return inOnePiece(bytes, borrowed);
}

function counted(
  stream: ReadableStream<Uint8Array>,
  stated: number,
  { onProgress, signal }: Reading,
) {
  const report = (loaded: number) =>
    onProgress?.({ loaded, total: loaded <= stated ? stated : undefined });
  return readInPieces(stream, report, signal);
}

async function download(response: Response, reading: Reading): Promise<ModelFile> {
  const { ok, status, headers } = response;
  if (!ok) {
    response.body?.cancel().catch(() => {});
    throw new Error(`HTTP status ${status}`);
  }
  if (response.bodyUsed) throw new Error('its body has been read already');
  // Compression makes Content-Length too small, and another origin's response hides the fact.
  const stated = headers.has('content-encoding') ? 0 : Number(headers.get('content-length'));
  const body = response.body ?? (await response.blob()).stream();
  return { ...(await counted(body, stated, reading)), url: response.url };
}

async function fetchFile(request: Request, reading: Reading): Promise<ModelFile> {
  if (!reading.cache) return download(await fetch(request), reading);
  const { response, stored } = await fetchCached(request);
  const file = await download(response, reading);
  await stored;
  return file;
}

async function read(platform: Platform, source: ModelSource, reading: Reading): Promise<ModelFile> {
  const { signal } = reading;
  if (ArrayBuffer.isView(source)) {
    const bytes = new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
    return whole(bytes, true, reading);
  }
  switch (classOf(source)) {
    case 'ArrayBuffer':
    case 'SharedArrayBuffer':
      return whole(new Uint8Array(source as ArrayBuffer), true, reading);
    case 'Blob':
    case 'File':
      return counted((source as Blob).stream(), (source as Blob).size, reading);
    case 'Response':
      return download(source as Response, reading);
    case 'Request': {
      const request = source as Request;
      // Safari has `any` from 17.4.
      const either = signal
        ? (AbortSignal.any?.([signal, request.signal]) ?? signal)
        : request.signal;
      // The reader watches it too, as Node's copy of a request stops doing so once it is collected.
      return fetchFile(amended(request, { signal: either }), { ...reading, signal: either });
    }
    case 'String':
    case 'URL': {
      const file = platform.readFile?.(source as string, signal);
      if (!file) return fetchFile(new Request(source as string, { signal }), reading);
      const bytes = await file;
      // A small file may share its buffer with others.
      return whole(bytes, bytes.length !== bytes.buffer.byteLength, reading);
    }
    default:
      throw invalidInput(
        'the model must be a URL, path, Uint8Array, ArrayBuffer, Blob, Request or Response, ' +
          `but is ${describe(source)}.`,
      );
  }
}

export async function readSource(platform: Platform, source: ModelSource, reading: Reading) {
  try {
    return await read(platform, source, reading);
  } catch (cause) {
    const { url, signal }: Partial<Request> = Object(source);
    for (const each of [reading.signal, signal]) if (each?.aborted) throw aborted(each);
    const location = ['String', 'URL'].includes(classOf(source)) ? `${source}` : url;
    const name = location?.slice(0, 300) || 'the model';
    throw asSiskinError(cause, 'FETCH_FAILED', `could not read ${name}`);
  }
}
