// What a user of these libraries writes, in Node and in a page alike.
import { AutoModelForCausalLM, env, pipeline, Tensor } from '@huggingface/transformers';
import vad from '@ricky0123/vad-web';

export async function useClients(models, readBytes) {
  Object.assign(env, { localModelPath: models, allowLocalModels: true, allowRemoteModels: false });
  const extract = await pipeline('feature-extraction', 'minilm', { dtype: 'fp32' });
  const embeddings = await extract(['A short one.', 'And a rather longer sentence.'], {
    pooling: 'mean',
  });

  const decoder = await AutoModelForCausalLM.from_pretrained('decoder', { dtype: 'fp32' });
  const tokens = await decoder.generate({
    input_ids: new Tensor('int64', [3n, 14n, 15n], [1, 3]),
    attention_mask: new Tensor('int64', [1n, 1n, 1n], [1, 3]),
    max_new_tokens: 12,
  });

  const detector = await vad.NonRealTimeVAD.new({
    modelURL: 'node_modules/@ricky0123/vad-web/dist/silero_vad_legacy.onnx',
    modelFetcher: readBytes,
  });
  const speech = [];
  for (let frame = 0; frame < 8; frame++) {
    const sound = Float32Array.from({ length: 1536 }, (_, i) => Math.sin(i * i * frame * 1e-5) / 2);
    speech.push((await detector.frameProcessor.modelProcessFunc(sound)).isSpeech);
  }
  return { embeddings: [...embeddings.data], tokens: [...tokens.data].map(Number), speech };
}
