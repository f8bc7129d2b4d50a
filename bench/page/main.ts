import { type Call, dispatch } from './runner.ts';

let worker: Worker | undefined;

function dispatchInWorker(call: Call): Promise<unknown> {
  // A classic worker, as LiteRT.js calls importScripts.
  worker ??= new Worker('/worker.js');
  const target = worker;
  return new Promise((resolve, reject) => {
    target.onmessage = ({ data }) =>
      data.error ? reject(new Error(data.error)) : resolve(data.result);
    target.onerror = ({ message }) => reject(new Error(message));
    target.postMessage(call);
  });
}

declare global {
  var callRunner: (call: Call, inWorker: boolean) => Promise<unknown>;
}

globalThis.callRunner = (call, inWorker) => (inWorker ? dispatchInWorker(call) : dispatch(call));
