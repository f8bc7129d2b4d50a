// `siskin/ort`: the part of ONNX Runtime's JavaScript API that programs use, over `load`.
import { env } from './env.ts';
import { InferenceSession } from './session.ts';
import { Tensor } from './tensor.ts';

export type { Env } from './env.ts';
export type { Feeds, Fetches, SessionOptions, ValueMetadata } from './session.ts';
export type { TensorData, TensorType } from './tensor.ts';
export { env, InferenceSession, Tensor };
export default { env, InferenceSession, Tensor };
