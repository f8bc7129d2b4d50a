import type { InspectedGraph, InspectedNode } from './inspection-types.ts';

/** The attributes of a node that are graphs, by name. */
export const subgraphsOf = ({ attributes }: InspectedNode) =>
  Object.entries(attributes).filter(
    (entry): entry is [string, InspectedGraph] => 'nodes' in Object(entry[1]),
  );
