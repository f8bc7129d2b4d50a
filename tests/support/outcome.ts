import { load } from 'siskin';

/** Loads a model, runs it once and frees it. */
export async function runOnce(source, inputs, options = {}) {
  const model = await load(source, { worker: false, threads: 1, ...options });
  try {
    return await model.run(inputs, { signal: AbortSignal.timeout(20_000) });
  } finally {
    model.dispose();
  }
}

/** The code of the error with which `work` fails, or 'OK'. */
export const codeOf = (work: Promise<unknown>): Promise<string> =>
  work.then(
    () => 'OK',
    (error) => error.code,
  );

export const failure = (code: string, text: string | RegExp) => ({
  code,
  message: typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text),
});
