import type { Platform } from '../client/platform.ts';
import { arrayOf } from '../engine/index.ts';
import type { ListedGraph, ListedTensor } from '../engine/listing.ts';
import { toDot } from './dot.ts';
import type {
  InspectedGraph,
  InspectedNode,
  InspectedValue,
  Inspection,
  InspectOptions,
  Visitor,
} from './inspection-types.ts';
import { checkOptions, INSPECT_OPTIONS, STAGES } from './options.ts';
import { processFile } from './process-file.ts';
import { subgraphsOf } from './subgraphs.ts';
import type { ModelSource, Tensor } from './types.ts';

/** Gives each name as it is the first time, and with "#2", "#3" and so on after that. */
function namer() {
  const counts = new Map<string, number>();
  return (wanted: string) => {
    let name = wanted;
    while (counts.has(name)) {
      const count = (counts.get(wanted) as number) + 1;
      counts.set(wanted, count);
      name = `${wanted}#${count}`;
    }
    counts.set(name, 1);
    return name;
  };
}

const toTensor = ({ dtype, shape, data }: ListedTensor) =>
  ({
    dtype,
    shape,
    data: Array.isArray(data) ? data : new (arrayOf(dtype))(data.buffer),
  }) as Tensor;

/** Turns the engine's places in lists into names. */
function link(listed: ListedGraph, enclosing: InspectedValue[] = []): InspectedGraph {
  const [nameValue, nameNode] = [namer(), namer()];
  const values = listed.values.map(({ outer, constant, ...port }): InspectedValue => {
    const { name, dtype, shape } = enclosing[outer] ?? port;
    const tensor = constant && toTensor(constant);
    return {
      ...port,
      name: nameValue(name),
      dtype: tensor?.dtype ?? ((dtype as string) === 'undefined' ? null : dtype),
      shape: tensor?.shape ?? shape,
      producer: null,
      consumers: [],
      ...(tensor && { constant: tensor }),
    };
  });
  const pick = (ids: number[]) => ids.flatMap((id) => values[id] ?? []);
  const namesOf = (ids: number[]) => ids.map((id) => values[id]?.name ?? null);
  const nodes = listed.nodes.map(({ op, inputs, outputs, ...node }): InspectedNode => {
    const name = nameNode(node.name || op);
    for (const value of pick(outputs)) value.producer = name;
    for (const value of new Set(pick([...inputs, ...node.captures]))) value.consumers.push(name);
    const attributes = node.attributes.map(({ name, graph, tensor, value }) => [
      name,
      graph ? link(graph, values) : tensor ? toTensor(tensor) : value,
    ]);
    return {
      name,
      op,
      attributes: Object.fromEntries(attributes),
      inputs: namesOf(inputs),
      outputs: namesOf(outputs),
      sources: node.sources.length > 0 ? node.sources : [name],
    };
  });
  return { inputs: pick(listed.inputs), outputs: pick(listed.outputs), nodes, values };
}

/** "Conv" gives visitConv, "CONV_2D" visitCONV_2D, "com.acme.Warp" visitWarp, "relu" visitRelu. */
const methodFor = (op: string): keyof Visitor => {
  const name = op.slice(op.lastIndexOf('.') + 1);
  return `visit${name.charAt(0).toUpperCase()}${name.slice(1)}`;
};

function visit({ nodes }: InspectedGraph, visitor: Visitor): void {
  for (const node of nodes) {
    for (const [, graph] of subgraphsOf(node)) visit(graph, visitor);
    (visitor[methodFor(node.op)] ?? visitor.visitNode)?.call(visitor, node);
  }
}

export async function inspectModel(
  platform: Platform,
  source: ModelSource,
  options: InspectOptions = {},
): Promise<Inspection> {
  checkOptions(options, INSPECT_OPTIONS);
  const stage = STAGES.indexOf(options.stage ?? 'file');
  const listed = await processFile(platform, source, options, { op: 'inspect', stage });
  const { unsupported, fault } = listed;
  const graph = link(listed);
  return {
    ...graph,
    unsupported: [...new Set(unsupported)],
    ...(fault && { fault }),
    accept: (visitor) => visit(graph, visitor as Visitor),
    toDot: () => toDot(graph),
  };
}
