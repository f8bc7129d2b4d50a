import { describeShape, printable } from './describe.ts';
import type { InspectedGraph, InspectedValue } from './inspection-types.ts';
import { subgraphsOf } from './subgraphs.ts';

/** Graphviz reads backslashes and HTML's entities in a label. */
const escaped = (text: string) =>
  printable(text).replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;');

const label = (...lines: string[]) => `label="${lines.map(escaped).join('\\n')}"`;

const typeOf = ({ dtype, shape }: InspectedValue) => (dtype ?? '') + describeShape(shape);

/** A model's names appear only in labels. Constants are left out. */
export function toDot(model: InspectedGraph): string {
  const lines = ['digraph model {', 'node [shape=box];'];
  let count = 0;
  const vertex = (settings: string) => {
    lines.push(`n${++count} [${settings}];`);
    return `n${count}`;
  };
  type Origin = { from?: string; value: InspectedValue };
  /** Gives the vertices of the graph's outputs. */
  const draw = (graph: InspectedGraph, outer?: (name: string) => Origin | undefined): string[] => {
    const origins = new Map(graph.values.map((value) => [value.name, { value } as Origin]));
    const find = (name: string) => {
      const origin = origins.get(name);
      return origin?.from || origin?.value.constant ? origin : outer?.(name);
    };
    const connect = (name: string | null, to: string) => {
      const origin = name === null ? undefined : find(name);
      if (origin?.from) edges.push(`${origin.from} -> ${to} [${label(typeOf(origin.value))}];`);
    };
    const make = (name: string | null, from: string) =>
      Object.assign(origins.get(name as string) ?? {}, { from });
    const port = ({ name }: InspectedValue) => vertex(`${label(name)} shape=ellipse`);

    for (const input of graph.inputs) make(input.name, port(input));
    for (const node of graph.nodes) {
      const id = vertex(label(node.op, node.name));
      for (const name of node.inputs) connect(name, id);
      for (const [name, subgraph] of subgraphsOf(node)) {
        lines.push(`subgraph cluster_${++count} { ${label(name)};`);
        for (const result of draw(subgraph, find)) edges.push(`${result} -> ${id} [style=dashed];`);
        lines.push('}');
      }
      for (const name of node.outputs) make(name, id);
    }
    return graph.outputs.map((output) => {
      const id = port(output);
      connect(output.name, id);
      return id;
    });
  };
  // An edge inside a cluster would pull both of its ends in.
  const edges: string[] = [];
  draw(model);
  return `${lines.concat(edges).join('\n')}\n}\n`;
}
