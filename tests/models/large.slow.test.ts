import { testAgreement } from './agreement.ts';

const page = (shape) => ({ x: { shape, picture: 'nchw' } });

testAgreement('ppocr-v4-det', [
  page([1, 3, 480, 640]),
  page([2, 3, 160, 224]),
  page([1, 3, 480, 640]),
]);

testAgreement('ppocr-v4-rec', [{}, { x: { shape: [3, 3, 48, 173] } }, {}]);

const ruledPage = { 'input_image_with_alpha:0': { picture: 'nhwc' } };

testAgreement('mlsd-tiny', [ruledPage, ruledPage]);

const tokens = (shape, mask = [1, 1]) => ({
  input_ids: { shape },
  attention_mask: { shape, range: mask },
  token_type_ids: { shape },
});

testAgreement('minilm-16', [{}, tokens([1, 128]), tokens([3, 37], [0, 1]), tokens([1, 1]), {}]);
