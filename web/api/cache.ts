// The `cache` option: downloads kept in the browser's Cache Storage.
import { amended } from './requests.ts';

const VALIDATORS = ['etag', 'last-modified'];
/** The header of a key that tells which integrity its copy was checked against. */
const CHECKED = 'siskin-integrity';

/** Whether the server still has the same file. Offline, the kept one has to do. */
async function isCurrent(kept: Response, request: Request): Promise<boolean> {
  const question = amended(request, { method: 'HEAD', cache: 'no-cache', integrity: '' });
  const answer = await fetch(question).catch(() => undefined);
  request.signal.throwIfAborted();
  if (!answer || answer.status >= 500) return true;
  const known = VALIDATORS.filter((name) => kept.headers.has(name));
  return (
    answer.ok &&
    known.length > 0 &&
    known.every((name) => kept.headers.get(name) === answer.headers.get(name))
  );
}

async function lookUp({ url, integrity }: Request) {
  // In a sandboxed frame, even reading `caches` throws.
  const cache = await caches.open('siskin');
  const key = (await cache.keys(url, { ignoreVary: true })).at(-1);
  const isUsable = key && (!integrity || key.headers.get(CHECKED) === integrity);
  return { cache, kept: isUsable ? await cache.match(key) : undefined };
}

/** `fetch`, through the cache where there is one. Storage that is refused or full costs only the copy. */
export async function fetchCached(
  request: Request,
): Promise<{ response: Response; stored?: Promise<unknown> }> {
  const found = request.method === 'GET' ? await lookUp(request).catch(() => undefined) : undefined;
  if (found?.kept && (await isCurrent(found.kept, request))) return { response: found.kept };
  const fresh = amended(request, { cache: 'no-cache' });
  const response = await fetch(fresh);
  if (!found || !response.ok) return { response };
  // The caller's own headers may hold a secret, which must not reach the disk.
  const key = new Request(request.url, { headers: { [CHECKED]: request.integrity } });
  return { response, stored: found.cache.put(key, response.clone()).catch(() => {}) };
}
