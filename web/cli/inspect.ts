import { printable } from '../api/describe.ts';
import type { InspectedGraph, InspectOptions } from '../api/inspection-types.ts';
import { STAGES } from '../api/options.ts';
import { subgraphsOf } from '../api/subgraphs.ts';
import type { Tensor } from '../api/types.ts';
import { inspect as inspectModel, load, SiskinError } from '../node/index.ts';
import { defineCommand, ExitCode, UsageError, type Values } from './command.ts';
import { gatherInputs, SHAPE_OPTION } from './inputs.ts';
import { formatBytes, formatCount, formatType, printJson, printSection } from './printing.ts';
import { SOURCE_OPTIONS, Source } from './source.ts';
import { countOf, isTensor } from './values.ts';

const LONGEST_RUN_MS = 30_000;

function tally(
  graph: InspectedGraph,
  totals = { operators: new Map<string, number>(), parameters: 0 },
) {
  const tensors: unknown[] = graph.values.map(({ constant }) => constant);
  for (const node of graph.nodes) {
    totals.operators.set(node.op, (totals.operators.get(node.op) ?? 0) + 1);
    tensors.push(...Object.values(node.attributes));
    for (const [, subgraph] of subgraphsOf(node)) tally(subgraph, totals);
  }
  for (const { shape } of tensors.filter(isTensor)) totals.parameters += countOf(shape);
  return totals;
}

/** The kernels count their own work, so this takes one run, on made-up inputs. */
async function countFlops(source: Source, values: Values<typeof SHAPE_OPTION>) {
  try {
    const model = await source.read(load);
    const { inputs } = await gatherInputs(model.inputs, values);
    const signal = AbortSignal.timeout(LONGEST_RUN_MS);
    const { steps } = await model.profile(inputs, { signal }).finally(() => model.dispose());
    const shapes = Object.entries(inputs).map(([name, input]) => [
      name,
      (input as Tensor | null)?.shape,
    ]);
    const flops = steps.reduce((sum, step) => sum + step.flops, 0);
    return { flops, flopsShapes: Object.fromEntries(shapes) };
  } catch (error) {
    if (!(error instanceof SiskinError)) throw error;
    return { flops: null, flopsError: error.message };
  }
}

export const inspect = defineCommand(
  "Lists a model's inputs, outputs, operators, size, FLOPs and what is unsupported.",
  {
    stage: { value: 'STAGE', help: 'file (the default), lowered or optimized' },
    dot: { help: "print the graph in Graphviz's language instead" },
    ...SHAPE_OPTION,
    ...SOURCE_OPTIONS,
  },
  async (path, values) => {
    const { stage = 'file' } = values;
    if (!STAGES.includes(stage))
      throw new UsageError(`--stage takes ${STAGES.join(', ')}, not "${stage}".`);
    const source = new Source(path, values).keep();
    const graph = await source.read(inspectModel, { stage } as InspectOptions);
    if (values.dot) {
      if (values.json) printJson({ dot: graph.toDot() });
      else process.stdout.write(graph.toDot());
      return ExitCode.success;
    }

    const { unsupported, fault } = graph;
    const { operators: counts, parameters } = tally(graph);
    const operators = [...counts].sort(([, a], [, b]) => b - a);
    const nodes = operators.reduce((sum, [, count]) => sum + count, 0);
    const work = await countFlops(source, values);
    const [inputs = [], outputs = []] = [graph.inputs, graph.outputs].map((ports) =>
      ports.map(({ producer: _, consumers: __, constant: ___, ...port }) => port),
    );
    if (values.json) {
      const sizes = { bytes: source.size, nodes, parameters, ...work };
      printJson({
        inputs,
        outputs,
        operators: Object.fromEntries(operators),
        ...sizes,
        unsupported,
        fault,
      });
      return ExitCode.success;
    }
    printSection(
      'Inputs',
      inputs.map((port) => [port.name, formatType(port)]),
    );
    printSection(
      'Outputs',
      outputs.map((port) => [port.name, formatType(port)]),
    );
    printSection('Operators', operators);
    const shapes = Object.values(work.flopsShapes ?? {}).map((shape) => `[${shape ?? ''}]`);
    printSection('Size', [
      ['file', formatBytes(source.size)],
      ['nodes', nodes],
      ['parameters', formatCount(parameters, '')],
      [
        'FLOPs',
        work.flops === null ? 'unknown' : `${formatCount(work.flops, '')} for ${shapes.join(' ')}`,
      ],
    ]);
    if (unsupported.length > 0)
      printSection(
        'Unsupported',
        unsupported.map((feature) => [feature]),
      );
    else if (work.flopsError) console.log(printable(`It did not run: ${work.flopsError}`));
    return ExitCode.success;
  },
);
