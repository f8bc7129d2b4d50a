// Shows a graph as a picture.
import type { Inspection } from 'siskin';
import { count, find, make } from '../page.ts';

export type Stage = 'file' | 'optimized';

export function clearGraph(stage: Stage) {
  const frame = find(`${stage}-graph`);
  URL.revokeObjectURL(frame.querySelector('img')?.src ?? '');
  frame.replaceChildren();
  find(`${stage}-count`).textContent = '';
}

export function drawGraph(stage: Stage, graph: Inspection, signal: AbortSignal) {
  const frame = find(`${stage}-graph`);
  find(`${stage}-count`).textContent = count(graph.nodes.length, 'node');
  frame.textContent = 'Drawing…';

  const worker = new Worker(new URL('./layout-worker.ts', import.meta.url), { type: 'module' });
  signal.addEventListener('abort', () => worker.terminate());
  worker.onerror = () => frame.replaceChildren('Graphviz did not start.');
  worker.onmessage = ({ data: { svg, error } }) => {
    worker.terminate();
    if (error) return frame.replaceChildren(`Graphviz cannot draw this graph. ${error}`);
    // As an image, an SVG runs no script and fetches nothing.
    const src = URL.createObjectURL(new Blob([svg], { type: 'image/svg+xml' }));
    const image = make('img', { src, alt: `A graph of ${graph.nodes.length} nodes` });
    image.onload = () => frame.scrollTo(firstNodeAt(svg) * image.width - frame.clientWidth / 2, 0);
    frame.tabIndex = 0;
    frame.replaceChildren(image);
  };
  worker.postMessage(graph.toDot());
}

/** How far across the picture the first input lies, from 0 to 1. */
function firstNodeAt(svg: string) {
  const picture = new DOMParser().parseFromString(svg, 'image/svg+xml');
  const x = picture.querySelector('ellipse')?.cx.baseVal.value ?? 0;
  return x / (picture.querySelector('svg')?.viewBox.baseVal.width ?? 1);
}
