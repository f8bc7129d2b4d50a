import { aborted } from '../client/abort.ts';
import type { Platform } from '../client/platform.ts';
import { asSiskinError, invalidInput } from '../engine/index.ts';
import { fetchCached } from './cache.ts';
import { classOf, describe } from './describe.ts';
import type { LoadOptions, ModelSource } from './types.ts';

export interface ModelFile {
  bytes: Uint8Array;
  /** Whether the bytes are the caller's, and so must not be transferred. */
  borrowed: boolean;
  /** It outlasts the transfer of `bytes`. */
  size: number;
  /** Where a download came from in the end. */
  url?: string;
}

type Reading = Pick<LoadOptions, 'onProgress' | 'signal' | 'cache'>;

function whole(bytes: Uint8Array, borrowed: boolean, { onProgress }: Reading): ModelFile {
  onProgress?.({ loaded: bytes.length, total: bytes.length });
  return { bytes, borrowed, size: bytes.length };
}

async function download(response: Response, { onProgress, signal }: Reading): Promise<ModelFile> {
  const { ok, status, headers } = response;
  if (!ok) {
    response.body?.cancel().catch(() => {});
    throw new Error(`HTTP status ${status}`);
  }
  let counted = response;
  if (response.body && (onProgress || signal)) {
    // Compression makes Content-Length too small, and another origin's response hides the fact.
    const stated = headers.has('content-encoding') ? 0 : Number(headers.get('content-length'));
    let loaded = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        loaded += chunk.length;
        controller.enqueue(chunk);
        onProgress?.({ loaded, total: loaded <= stated ? stated : undefined });
      },
    });
    counted = new Response(response.body.pipeThrough(counter, { signal }));
  }
  const bytes = new Uint8Array(await counted.arrayBuffer());
  return { bytes, borrowed: false, size: bytes.length, url: response.url };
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
      return whole(new Uint8Array(await (source as Blob).arrayBuffer()), false, reading);
    case 'Response':
      return download(source as Response, reading);
    case 'Request': {
      const request = source as Request;
      const either = signal && { signal: AbortSignal.any([signal, request.signal]) };
      return fetchFile(new Request(request, either), reading);
    }
    case 'String':
    case 'URL': {
      const file = platform.readFile?.(source as string, signal);
      if (file) return whole(await file, false, reading);
      return fetchFile(new Request(source as string, { signal }), reading);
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
