import type * as Ort from 'onnxruntime-web';
import { importServed, type Job, mapValues, type Outputs, type Session } from './engine.ts';

export interface OnnxRuntimeSettings {
  engine: 'onnxruntime';
  bundle: 'ort.wasm.min.mjs' | 'ort.min.mjs';
  level: 'basic' | 'extended' | 'all';
  dims?: Record<string, number>;
}

export async function openOnnxRuntime(job: Job, settings: OnnxRuntimeSettings): Promise<Session> {
  const ort = await importServed<typeof Ort>(`/onnxruntime/${settings.bundle}`);
  ort.env.wasm.numThreads = job.threads;
  const session = await ort.InferenceSession.create(job.modelUrl, {
    executionProviders: ['wasm'],
    graphOptimizationLevel: settings.level,
    freeDimensionOverrides: settings.dims,
    logSeverityLevel: 3,
  });
  const feeds = mapValues(
    job.inputs,
    ({ dtype, data, shape }) => new ort.Tensor(dtype, data, shape),
  );
  return {
    threads: ort.env.wasm.numThreads,
    run: async () => mapValues(await session.run(feeds), ({ data }) => data) as Outputs,
  };
}
