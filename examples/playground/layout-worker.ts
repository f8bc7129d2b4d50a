// Graphviz can take many seconds over a large graph, so it works apart from the page.
import { instance } from '@viz-js/viz';

// Graphviz guesses the width of text, and is right on every system only for a monospaced font.
const font = { fontname: 'Courier', fontsize: 9 };
const box = { style: 'filled,rounded', height: 0.3, color: '#8aa32a', fillcolor: '#f1f6da' };
const style = {
  graphAttributes: { ...font, ranksep: 0.15, nodesep: 0.2, pad: 0.1 },
  nodeAttributes: { ...font, ...box },
  edgeAttributes: { ...font, fontsize: 7, fontcolor: '#62685a', color: '#b9bead', arrowsize: 0.6 },
};

self.onmessage = async ({ data: dot }: MessageEvent<string>) => {
  try {
    postMessage({ svg: (await instance()).renderString(dot, { format: 'svg', ...style }) });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
