// A graph as bindings/inspection.cc lists it. A number that stands for a value is its place in
// `values`, and one past the end stands for none.
import type { DType } from './dtypes.ts';
import type { TensorInfo } from './protocol.ts';

export interface ListedTensor {
  dtype: DType;
  shape: number[];
  data: Uint8Array | string[];
}

export interface ListedNode {
  name: string;
  op: string;
  attributes: { name: string; value: unknown; tensor?: ListedTensor; graph?: ListedGraph }[];
  inputs: number[];
  outputs: number[];
  /** The values that its subgraphs use. */
  captures: number[];
  sources: string[];
}

export interface ListedGraph {
  /** `outer` is the same value in the enclosing graph. */
  values: (TensorInfo & { outer: number; constant?: ListedTensor })[];
  nodes: ListedNode[];
  inputs: number[];
  outputs: number[];
}

export interface Listing extends ListedGraph {
  unsupported: string[];
  fault: string;
}
