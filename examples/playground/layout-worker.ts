// Graphviz can take many seconds over a large graph, so it works apart from the page.
import { instance } from '@viz-js/viz';

const style = {
  graphAttributes: { ranksep: 0.2, nodesep: 0.2, fontname: 'Helvetica', fontsize: 10, pad: 0.1 },
  nodeAttributes: {
    ...{ fontname: 'Helvetica', fontsize: 10, height: 0.3 },
    ...{ style: 'filled,rounded', color: '#8aa32a', fillcolor: '#f1f6da' },
  },
  edgeAttributes: {
    ...{ fontname: 'Helvetica', fontsize: 8, fontcolor: '#62685a' },
    ...{ color: '#9aa08f', arrowsize: 0.6 },
  },
};

self.onmessage = async ({ data: dot }: MessageEvent<string>) => {
  try {
    postMessage({ svg: (await instance()).renderString(dot, { format: 'svg', ...style }) });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
