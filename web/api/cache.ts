// The `cache` option: downloads kept in the browser's Cache Storage.

const VALIDATORS = ['etag', 'last-modified'];

/** Whether the server still has the same file. Offline, the kept one has to do. */
async function isCurrent(kept: Response, request: Request): Promise<boolean> {
  const answer = await fetch(request, { method: 'HEAD', cache: 'no-cache' }).catch(() => undefined);
  request.signal.throwIfAborted();
  if (!answer || answer.status >= 500) return true;
  const known = VALIDATORS.filter((name) => kept.headers.has(name));
  return (
    answer.ok &&
    known.length > 0 &&
    known.every((name) => kept.headers.get(name) === answer.headers.get(name))
  );
}

/** `fetch`, through the cache where there is one. Storage that is refused or full costs only the copy. */
export async function fetchCached(
  request: Request,
): Promise<{ response: Response; stored?: Promise<unknown> }> {
  const cache = await globalThis.caches?.open('siskin').catch(() => undefined);
  const kept = await cache?.match(request, { ignoreVary: true });
  if (kept && (await isCurrent(kept, new Request(request, { integrity: '' }))))
    return { response: kept };
  const response = await fetch(request, { cache: 'no-cache' });
  return {
    response,
    stored: response.ok ? cache?.put(request, response.clone()).catch(() => {}) : undefined,
  };
}
