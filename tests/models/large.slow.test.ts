import { testAgreement } from './agreement.ts';

testAgreement('ppocr-v4-det', [{}, { x: { shape: [2, 3, 160, 224] } }, {}]);

testAgreement('ppocr-v4-rec', [{}, { x: { shape: [3, 3, 48, 173] } }, {}]);

testAgreement('mlsd-tiny', [{}, {}]);

const tokens = (shape, mask = [1, 1]) => ({
  input_ids: { shape },
  attention_mask: { shape, range: mask },
  token_type_ids: { shape },
});

testAgreement('minilm-16', [{}, tokens([1, 128]), tokens([3, 37], [0, 1]), tokens([1, 1]), {}]);
