import { aborted } from '../client/abort.ts';
import { type Lease, leaseEngine } from '../client/engines.ts';
import type { Platform } from '../client/platform.ts';
import { classOf } from './describe.ts';
import type { LoadOptions } from './types.ts';

/** The engine that a call's options ask for. A call that is aborted already starts none. */
export function leaseFor(platform: Platform, options: LoadOptions): Lease {
  const { worker = platform.isMainThread, wasm, signal } = options;
  if (signal?.aborted) throw aborted(signal);
  return leaseEngine(platform, classOf(wasm) === 'URL' ? `${wasm}` : wasm, worker);
}
