import type { TensorInfo } from '../engine/protocol.ts';
import type { ConvertOptions, Tensor } from './types.ts';

export interface InspectOptions extends ConvertOptions {
  /** The file's own operators (the default), or primitives before or after the optimizer. */
  stage?: 'file' | 'lowered' | 'optimized';
}

export type Attribute = number | string | number[] | string[] | Tensor | InspectedGraph | undefined;

export interface InspectedNode {
  /** Unique within its graph. */
  name: string;
  op: string;
  attributes: Record<string, Attribute>;
  /** Names of values, with `null` for one that is left out. */
  inputs: (string | null)[];
  outputs: (string | null)[];
  /** The file's nodes that this one stands for. */
  sources: string[];
}

export interface InspectedValue extends Omit<TensorInfo, 'dtype'> {
  /** `null` where it is unknown. */
  dtype: TensorInfo['dtype'] | null;
  /** A node's name, or `null` for an input, a constant or a value of an enclosing graph. */
  producer: string | null;
  /** Names of nodes, with those whose subgraphs use the value. */
  consumers: string[];
  constant?: Tensor;
}

export interface InspectedGraph {
  inputs: InspectedValue[];
  outputs: InspectedValue[];
  /** Producers first. */
  nodes: InspectedNode[];
  values: InspectedValue[];
}

/** Has a method such as `visitConv` for some operators, and `visitNode` for the rest. */
export type Visitor = { [Method in `visit${string}`]?: (node: InspectedNode) => void };

export interface Inspection extends InspectedGraph {
  /** The operators, attributes and types that the model needs and siskin lacks. */
  unsupported: string[];
  /** Why the nodes do not fit together, if they do not. */
  fault?: string;
  /** Shows each node once, producers first, and a node's subgraphs before the node. */
  accept(visitor: Visitor | object): void;
  /** The graph in Graphviz's language. */
  toDot(): string;
}
