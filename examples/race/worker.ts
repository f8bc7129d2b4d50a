// LiteRT.js needs a classic worker, which can import a module only in this way.
const runnerModule = import('../../bench/page/runner.ts');

self.onmessage = async ({ data: call }) => {
  try {
    postMessage({ result: await (await runnerModule).dispatch(call) });
  } catch (error) {
    postMessage({ error: error instanceof Error ? error.message : String(error) });
  }
};
