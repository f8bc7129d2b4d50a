// ONNX Runtime with its graph optimizations off: the peer that gives expected values.

import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { mapValues } from './records.ts';
import { DTYPES, type Tensors } from './tensors.ts';

env.wasm.numThreads = 1;
env.logLevel = 'fatal';

const toOracle = ({ dtype, shape, data }) => new Tensor(dtype, data, shape);

function fromOracle({ type, dims, data }) {
  const copy =
    type === 'string'
      ? [...data]
      : new DTYPES[type].array(data.buffer, data.byteOffset, data.length).slice();
  return { dtype: type, shape: [...dims], data: copy };
}

/** Loads a model behind the `run` and `dispose` of Siskin's own. */
export async function loadOracle(bytes: Uint8Array) {
  const session = await InferenceSession.create(bytes, {
    graphOptimizationLevel: 'disabled',
    logSeverityLevel: 4,
  });
  return {
    run: async (inputs: Tensors): Promise<Tensors> =>
      mapValues(
        await session.run(mapValues(inputs, toOracle), { logSeverityLevel: 4 }),
        fromOracle,
      ),
    dispose: () => session.release(),
  };
}

/** The outputs for each set of inputs in turn. */
export async function runOracle(bytes: Uint8Array, runs: Tensors[]): Promise<Tensors[]> {
  const oracle = await loadOracle(bytes);
  try {
    const results = [];
    for (const inputs of runs) results.push(await oracle.run(inputs));
    return results;
  } finally {
    await oracle.dispose();
  }
}
