// The engine waits half a minute for a thread that has gone without a sign.
import { afterPoolFault } from './own-process.ts';

test.concurrent.each([
  ['before its work', false],
  ['amid its work', true],
])('a thread of the pool that vanishes %s is ENGINE_FAILED', async (fault, worker) => {
  expect(await afterPoolFault(fault, worker)).toEqual(['ENGINE_FAILED', 3]);
});
