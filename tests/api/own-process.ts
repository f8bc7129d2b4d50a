// Runs a program in a Node of its own.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { addModel, powerModel } from './models.ts';

const prelude = `
  const addModel = Uint8Array.of(${addModel.join()});
  const powerModel = Uint8Array.of(${powerModel.join()});
  const add = async (model) => (await model.run({ a: [1], b: [2] })).sum.data[0];
  const codeOf = (promise) => promise.then(() => 'no error', (error) => error.code);
  const workers = [];
  process.on('worker', (worker) => workers.push(worker));
  const report = (...values) => console.log(JSON.stringify(values));
`;

/** Gives what the program reports, once its process has ended by itself. */
export async function reported(program, { type = 'module', env = {} } = {}) {
  const imports = `
    import { load } from 'siskin';
    import { rotation } from './tests/api/matrices.js';`;
  const source = `${type === 'module' ? imports : ''}${prelude}${program}`;
  const args = ['--expose-gc', `--input-type=${type}`, '--eval', source];
  const settings = { timeout: 100_000, env: { ...process.env, ...env } };
  return JSON.parse((await promisify(execFile)(process.execPath, args, settings)).stdout);
}

/** What becomes of a long run and of the next model, where pool-fault.cjs strikes. */
export function afterPoolFault(fault: string, worker: boolean) {
  const program = `
    const model = await load(powerModel, { worker: ${worker}, threads: 2 });
    report(await codeOf(model.run({ p1: rotation(4096) })),
      await load(addModel, { worker: ${worker}, threads: 1 }).then(add));`;
  const env = { NODE_OPTIONS: '--require ./tests/api/pool-fault.cjs', POOL_FAULT: fault };
  return reported(program, { env });
}
