// Runs a model of one operator:
//
//   const [values, places] = await runOperator({ op: 'TopK', operands: [x, k], results: 2 });
import { load } from 'siskin';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import type { Tensor } from '../support/tensors.ts';

/** An operand that is null is left out. With `constants`, all but the first are initializers. */
export type Single = {
  op: string;
  operands: (Tensor | null)[];
  attributes?: object;
  results?: number;
  opset?: number;
  constants?: boolean;
};

function prepare({ op, operands, attributes, results = 1, opset = 21, constants }: Single) {
  const names = operands.map((operand, i) => (operand ? `x${i}` : ''));
  const given = names.map((name, i) => [name, operands[i]]).filter(([name]) => name);
  const fed = given.slice(0, constants ? 1 : undefined);
  const outputs = Array.from({ length: results }, (_, i) => `y${i}`);
  const bytes = writeModel({
    opset,
    inputs: Object.fromEntries(fed.map(([name, { dtype, shape }]) => [name, [dtype, shape]])),
    initializers: Object.fromEntries(given.slice(fed.length)),
    nodes: [node(op, names, outputs, attributes)],
    outputs: Object.fromEntries(outputs.map((name) => [name, null])),
  });
  const inOrder = (tensors) => outputs.map((name) => tensors[name]);
  return { bytes, inputs: Object.fromEntries(fed), inOrder };
}

export async function runOperator(single: Single, options = {}): Promise<Tensor[]> {
  const { bytes, inputs, inOrder } = prepare(single);
  const model = await load(bytes, { worker: false, threads: 1, ...options });
  try {
    return inOrder(await model.run(inputs));
  } finally {
    model.dispose();
  }
}

export async function runOnOracle(single: Single): Promise<Tensor[]> {
  const { bytes, inputs, inOrder } = prepare(single);
  return inOrder((await runOracle(bytes, [inputs]))[0]);
}
