import { type Call, dispatch } from './runner.ts';

self.onmessage = ({ data }: MessageEvent<Call>) =>
  dispatch(data).then(
    (result) => postMessage({ result }),
    (error) => postMessage({ error: String(error) }),
  );
