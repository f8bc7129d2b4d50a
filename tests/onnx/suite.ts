// Reads ONNX's backend tests and runs them through the public API.

import { load } from 'siskin';
import { readWheel } from '../../scripts/models/wheel.ts';
import { outputsDifference } from '../support/compare.ts';
import { decode } from '../support/onnx-schema.ts';
import { EXCLUDED } from './exclusions.ts';
import { readValue } from './values.ts';

const WHEEL = {
  release: 'onnx==1.21.0',
  platform: 'manylinux_2_28_x86_64',
  python: '3.12',
  sha256: 'a9261bd580fb8548c9c37b3c6750387eb8f21ea43c63880d37b2c622e1684285',
};

const SUITES = /^onnx\/backend\/test\/data\/(node|simple|pytorch-converted|pytorch-operator)\//;
// What ONNX's own test runner allows.
const TOLERANCE = { rtol: 1e-3, atol: 1e-7 };
const HANG_MS = 20_000;

export type BackendTest = {
  name: string;
  operators: string[];
  model: Uint8Array;
  inputs: object;
  outputs: object;
};

export type Outcome = { verdict: 'passed' | 'refused' | 'wrong'; reason?: string };

function readTest(files: Record<string, Uint8Array>, folder: string): BackendTest {
  const model = files[`${folder}/model.onnx`];
  const { graph } = decode('Model', model);
  const weights = new Set(graph.initializers.map(({ name }) => name));
  const readValues = (prefix, infos) =>
    Object.fromEntries(
      infos.map(({ name, type }, i) => [
        name,
        readValue(files[`${folder}/test_data_set_0/${prefix}_${i}.pb`], type),
      ]),
    );
  return {
    name: folder.split('/').at(-1),
    operators: [...new Set(graph.nodes.map(({ op }) => op))],
    model,
    inputs: readValues(
      'input',
      graph.inputs.filter(({ name }) => !weights.has(name)),
    ),
    outputs: readValues('output', graph.outputs),
  };
}

export async function readBackendTests(): Promise<BackendTest[]> {
  const files = await readWheel(WHEEL, (path) => SUITES.test(path));
  return Object.keys(files)
    .filter((path) => path.endsWith('/model.onnx'))
    .map((path) => readTest(files, path.slice(0, -'/model.onnx'.length)))
    .filter(({ name }) => !EXCLUDED.has(name));
}

/** The only failure that is not wrong is `UNSUPPORTED` at load. */
export async function runBackendTest(test: BackendTest, options: object): Promise<Outcome> {
  const signal = AbortSignal.timeout(HANG_MS);
  let model = null;
  try {
    model = await load(test.model, { ...options, signal });
    const actual = await model.run(test.inputs, { signal });
    const reason = outputsDifference(actual, test.outputs, TOLERANCE);
    return reason ? { verdict: 'wrong', reason } : { verdict: 'passed' };
  } catch (error) {
    const verdict = !model && error.code === 'UNSUPPORTED' ? 'refused' : 'wrong';
    return { verdict, reason: `${error.code} in ${model ? 'run' : 'load'}: ${error.message}` };
  } finally {
    model?.dispose();
  }
}
