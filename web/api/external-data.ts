// Finds the files in which an ONNX model keeps its weights. The engine has already refused any
// location that leaves the model's folder.
import { aborted } from '../client/abort.ts';
import type { Platform } from '../client/platform.ts';
import { asSiskinError } from '../engine/index.ts';
import { classOf, describe } from './describe.ts';
import { type ModelFile, readSource } from './source.ts';
import type { LoadOptions, ModelSource, Progress } from './types.ts';

/** A location is a path, so "%", "?" and ":" in it are plain characters. */
const urlBeside = (model: string, location: string) =>
  new URL(location.split('/').map(encodeURIComponent).join('/'), model);

/** Looks beside the URL that was asked for, then beside the one that it redirected to. */
async function fetchBeside(asked: Request, final: string, location: string, signal?: AbortSignal) {
  const fetchFrom = (model: string) => {
    const url = urlBeside(model, location);
    const { headers, credentials, cache } = asked;
    // The caller's headers may hold a secret for the first host alone.
    const own = url.origin === new URL(asked.url).origin && { headers, credentials };
    return fetch(url, { ...own, cache, signal: signal ?? asked.signal });
  };
  const response = await fetchFrom(asked.url);
  if (response.ok || final === asked.url) return response;
  response.body?.cancel().catch(() => {});
  return fetchFrom(final);
}

async function findBeside(
  platform: Platform,
  source: ModelSource,
  { url }: ModelFile,
  location: string,
  signal?: AbortSignal,
): Promise<ModelSource> {
  const kind = classOf(source);
  const isLocation = kind === 'String' || kind === 'URL';
  const path = isLocation && platform.findBeside?.(source as string, location);
  if (path) return path;
  if (!url || /^(data|blob):/.test(url)) throw new Error('give it in the externalData option');
  const asked = kind === 'Request' ? source : new Request(isLocation ? `${source}` : url);
  return fetchBeside(asked as Request, url, location, signal);
}

/** Reads one file a call, and counts its bytes on from the model's in `onProgress`. */
export function externalDataReader(
  platform: Platform,
  source: ModelSource,
  model: ModelFile,
  { externalData = {}, onProgress, signal }: LoadOptions,
) {
  let done = model.size;
  return async (location: string, isLast: boolean): Promise<ModelFile> => {
    const report = ({ loaded, total }: Progress) =>
      onProgress?.({ loaded: done + loaded, total: isLast && total ? done + total : undefined });
    const key = [location, location.replace(/^(\.\/)+/, '')].find((name) =>
      Object.hasOwn(externalData, name),
    );
    try {
      const found = key
        ? (externalData[key] as ModelSource)
        : await findBeside(platform, source, model, location, signal);
      const file = await readSource(platform, found, { signal, onProgress: report });
      done += file.size;
      return file;
    } catch (cause) {
      if (signal?.aborted) throw aborted(signal);
      const context = `could not read the model's external data ${describe(location)}`;
      throw asSiskinError(cause, 'FETCH_FAILED', context);
    }
  };
}
