import type * as Ort from 'onnxruntime-web';
import { importServed, type Job, mapValues, type Outputs, type Session } from './engine.ts';

export interface OnnxRuntimeSettings {
  engine: 'onnxruntime';
  bundle: 'ort.wasm.min.mjs' | 'ort.min.mjs';
  level: 'basic' | 'extended' | 'all';
  dims?: Record<string, number>;
  /** Whether it runs in a worker of its own. */
  proxy?: boolean;
}

export async function openOnnxRuntime(job: Job, settings: OnnxRuntimeSettings): Promise<Session> {
  const ort = await importServed<typeof Ort>(`/onnxruntime/${settings.bundle}`);
  ort.env.wasm.numThreads = job.threads;
  ort.env.wasm.proxy = settings.proxy;
  const session = await ort.InferenceSession.create(job.modelUrl, {
    executionProviders: ['wasm'],
    graphOptimizationLevel: settings.level,
    freeDimensionOverrides: settings.dims,
    logSeverityLevel: 3,
  });
  // The proxy takes the arrays away from its caller.
  const feed = () =>
    mapValues(job.inputs, ({ dtype, data, shape }) => new ort.Tensor(dtype, data.slice(), shape));
  const feeds = settings.proxy ? undefined : feed();
  return {
    threads: ort.env.wasm.numThreads,
    run: async () => mapValues(await session.run(feeds ?? feed()), ({ data }) => data) as Outputs,
  };
}
