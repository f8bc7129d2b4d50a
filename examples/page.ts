// What every page has: a line for progress and errors, and ways to find and make elements.
import type { Progress } from 'siskin';

export const find = <Kind extends HTMLElement = HTMLElement>(id: string) =>
  document.getElementById(id) as Kind;

/** Strings become text, never markup, so a name from a file can do no harm. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const row = (...cells: (Node | string)[]) =>
  make('tr', {}, ...cells.map((cell) => make('td', {}, cell)));

/** A horizontal bar, filled from 0 to 1. The number beside it is for screen readers too. */
export function bar(share: number) {
  const element = make('span', { className: 'bar' });
  element.style.setProperty('--share', `${Math.max(share, 0)}`);
  return element;
}

/** To three digits, but a large number keeps its whole part. */
export const rounded = (value: number) =>
  `${Math.abs(value) < 100 ? Number(value.toPrecision(3)) : Math.round(value)}`;
export const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? '' : 's'}`;
export const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

export function say(text: string) {
  // A screen reader would repeat a text that is set again.
  if (find('status').textContent !== text) find('status').textContent = text;
  find('progress').hidden = true;
}

/** Announces a download, and gives the `onProgress` that follows it. */
export function progressOf(what: string) {
  const progress = find<HTMLProgressElement>('progress');
  say(`Downloading ${what}…`);
  progress.hidden = false;
  progress.removeAttribute('value');
  return ({ loaded, total }: Progress) => {
    if (total) progress.value = loaded / total;
  };
}

export async function download(url: string, what: string, signal?: AbortSignal): Promise<Blob> {
  const onProgress = progressOf(what);
  const response = await fetch(url, { signal }).catch(() => undefined);
  signal?.throwIfAborted();
  if (!response?.ok) {
    const reason = response ? `HTTP status ${response.status}` : 'no connection';
    throw Object.assign(new Error(`cannot fetch ${url}: ${reason}.`), { code: 'FETCH_FAILED' });
  }
  const total = Number(response.headers.get('Content-Length'));
  let loaded = 0;
  const counter = new TransformStream({
    transform(chunk, controller) {
      loaded += chunk.length;
      onProgress({ loaded, total });
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter)).blob();
}

function showError({ code, message }: Error & { code?: unknown }) {
  const advice = code === 'FETCH_FAILED' ? ' See the terminal that runs the demos.' : '';
  say('');
  find('error').textContent = `${typeof code === 'string' ? `${code}: ` : ''}${message}${advice}`;
}

/** Gives a way to run tasks of which only the newest counts, and whose failure is shown. */
export function newestTask() {
  let controller: AbortController | undefined;
  return async (task: (signal: AbortSignal) => Promise<unknown>, outer?: AbortSignal) => {
    controller?.abort();
    controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, ...(outer ? [outer] : [])]);
    find('error').textContent = '';
    await task(signal).catch((error) => signal.aborted || showError(error));
  };
}
