// biome-ignore-all lint/correctness/noUnusedVariables: the glue that follows uses them
// Runs at the top of Emscripten's glue. These names hide the globals that the glue would use, so
// that it is the same on a page, in a worker, in an AudioWorklet and in Node.
var WorkerGlobalScope;
var self = Module.poolPort;
var postMessage = (message, transfer) => self.postMessage(message, transfer);
var startWorker = () => self.startWorker();
var performance = globalThis.performance ?? { timeOrigin: 0, now: Date.now };
ENVIRONMENT_IS_PTHREAD = ENVIRONMENT_IS_WORKER = Boolean(self);
