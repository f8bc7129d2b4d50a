// This folder becomes the one self-contained file siskin-worker.js. The rest of the package imports
// it through this file, so a page downloads it once for the worker and the calling thread.
import { whenListening } from './pool.ts';
import type { Endpoint } from './protocol.ts';
import { serve } from './worker.ts';

export { isBoxed, NO_DATA } from './boxes.ts';
export { allocate, arrayOf } from './dtypes.ts';
export { asSiskinError, invalidInput, SiskinError } from './errors.ts';
export { Instance } from './instance.ts';
export { Service } from './service.ts';
export { buffersOf, inOnePiece, StoredFile } from './stored-file.ts';
export { buffersToTransfer, copyInputs } from './transfer.ts';
export { serve, whenListening };

// Of workers, only siskin's own have this name. A window has whatever name its opener likes.
const scope = globalThis as unknown as Endpoint & { name?: string };
if ('DedicatedWorkerGlobalScope' in globalThis && scope.name === 'siskin-engine') {
  const options = { type: 'module', name: scope.name } as const;
  serve(scope, async () => whenListening(new Worker(location.href, options)));
}
