import { testAgreement } from './agreement.ts';

testAgreement('silero-vad-v5', [
  {},
  { input: { shape: [3, 576] }, state: { shape: [2, 3, 128] } },
  // The other branch of its If.
  { input: { shape: [1, 288] }, sr: { range: [8000, 8000] } },
  {},
]);

testAgreement('wakeword-embedding', [{}, { input_1: { shape: [3, 76, 32, 1] } }, {}]);

testAgreement('blazeface-front', [{}, {}]);

const page = (shape) => ({ x: { shape, picture: 'nchw' } });

testAgreement('ppocr-v4-det', [page([1, 3, 64, 96]), page([2, 3, 32, 128])]);

testAgreement('ppocr-v4-rec', [{ x: { shape: [1, 3, 48, 40] } }, { x: { shape: [2, 3, 48, 27] } }]);
