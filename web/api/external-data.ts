// Finds the files in which an ONNX model keeps its weights. The engine has already refused any
// location that leaves the model's folder.
import { aborted } from '../client/abort.ts';
import type { Platform } from '../client/platform.ts';
import { asSiskinError, type SiskinError } from '../engine/index.ts';
import { classOf, describe } from './describe.ts';
import { type ModelFile, type Reading, readSource } from './source.ts';
import type { LoadOptions, ModelSource, Progress } from './types.ts';

/** A location is a path, so "%", "?" and ":" in it are plain characters. */
const urlBeside = (model: string, location: string) =>
  new URL(location.split('/').map(encodeURIComponent).join('/'), model);

/** Beside the URL that was asked for, and beside the one that it redirected to. */
function requestsBeside(asked: Request, final: string, location: string): Request[] {
  const { headers, credentials, cache, referrerPolicy, signal } = asked;
  const urls = new Set([asked.url, final].map((model) => urlBeside(model, location).href));
  return Array.from(urls, (url) => {
    // The caller's headers may hold a secret for the first host alone.
    const own = new URL(url).origin === new URL(asked.url).origin && { headers, credentials };
    return new Request(url, { ...own, cache, referrerPolicy, signal });
  });
}

async function placesBeside(
  platform: Platform,
  source: ModelSource,
  { url }: ModelFile,
  location: string,
): Promise<ModelSource[]> {
  const kind = classOf(source);
  const isLocation = kind === 'String' || kind === 'URL';
  const path = isLocation && platform.findBeside?.(source as string, location);
  if (path) return [await path];
  if (!url || /^(data|blob):/.test(url)) throw new Error('give it in the externalData option');
  const asked = kind === 'Request' ? source : new Request(isLocation ? `${source}` : url);
  return requestsBeside(asked as Request, url, location);
}

/** Where none can be read, the error is that of the first. */
async function readAnyOf(platform: Platform, places: ModelSource[], reading: Reading) {
  let failure: unknown;
  for (const place of places) {
    try {
      return await readSource(platform, place, reading);
    } catch (error) {
      if ((error as SiskinError).code !== 'FETCH_FAILED') throw error;
      failure ??= error;
    }
  }
  throw failure;
}

/** Reads one file a call, and counts its bytes on from the model's in `onProgress`. */
export function externalDataReader(
  platform: Platform,
  source: ModelSource,
  model: ModelFile,
  { externalData = {}, onProgress, signal, cache }: LoadOptions,
) {
  let done = model.size;
  return async (location: string, isLast: boolean): Promise<ModelFile> => {
    const report = ({ loaded, total }: Progress) =>
      onProgress?.({ loaded: done + loaded, total: isLast && total ? done + total : undefined });
    const key = [location, location.replace(/^(\.\/)+/, '')].find((name) =>
      Object.hasOwn(externalData, name),
    );
    try {
      const places = key
        ? [externalData[key] as ModelSource]
        : await placesBeside(platform, source, model, location);
      const file = await readAnyOf(platform, places, { signal, cache, onProgress: report });
      done += file.size;
      return file;
    } catch (cause) {
      if (signal?.aborted) throw aborted(signal);
      const context = `could not read the model's external data ${describe(location)}`;
      throw asSiskinError(cause, 'FETCH_FAILED', context);
    }
  };
}
