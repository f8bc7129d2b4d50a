import { readFileSync } from 'node:fs';
import { inspect } from 'siskin';
import { onnxOperators, operatorList, operatorListPath } from '../../scripts/operator-list.ts';
import { readBackendTests } from '../onnx/suite.ts';
import { decode } from '../support/onnx-schema.ts';
import { node, writeModel } from '../support/onnx-writer.ts';

test('docs/operators.md is what `npm run docs:operators` writes', () => {
  expect(readFileSync(operatorListPath, 'utf8')).toBe(operatorList());
});

test("the ONNX operators listed are the engine's, among all in the backend tests", async () => {
  const qualified = (domain, op) => (domain ? `${domain}.${op}` : op);
  const listed = [...onnxOperators()].flatMap(([domain, ops]) =>
    ops.map((op) => qualified(domain, op)),
  );
  const tested = (await readBackendTests()).flatMap(({ model }) =>
    decode('Model', model).graph.nodes.map(({ domain, op }) => qualified(domain, op)),
  );
  const known = [];
  for (const op of new Set([...listed, ...tested])) {
    const model = writeModel({
      opset: { '': 21, 'ai.onnx.ml': 5, 'com.microsoft': 1 },
      inputs: { x: 'float32' },
      nodes: [node(op, ['x'], 'y')],
      outputs: { y: null },
    });
    if (!(await inspect(model, { worker: false })).unsupported.includes(op)) known.push(op);
  }
  expect(known.sort()).toEqual(listed.sort());
});
