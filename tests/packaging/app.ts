// One app, for every way of building and serving a page.
import { expect } from '@jest/globals';
import { ISOLATED, visit } from '../browser/site.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { tensor } from '../support/tensors.ts';

export const MODEL_PATH = '/models/classifier.onnx';

/** Its scores are the means of the channels, weighted by 1, 2, 3 and by 1, 0, -1. */
export const classifier = writeModel({
  inputs: { image: ['float32', [1, 3, 224, 224]] },
  initializers: { weights: tensor('float32', [2, 3, 1, 1], [1, 2, 3, 1, 0, -1]) },
  nodes: [
    node('Conv', ['image', 'weights'], 'features'),
    node('GlobalAveragePool', ['features'], 'scores'),
  ],
  outputs: { scores: 'float32' },
});

export const html = (script, head = '') =>
  `<!doctype html>${head}<script type="module" src="${script}"></script>`;

/** The URL of each entry, for a page without a bundler. */
export const unbundled = (entry, origin = '') =>
  `${origin}/node_modules/siskin/dist/${entry.split('/')[1] ?? 'index'}.js`;

/** The README's program, and then a use of each other entry. `outcome` promises what they give. */
export const program = (locate = (entry) => entry) => `
  import { load } from '${locate('siskin')}';
  import { createBuilder } from '${locate('siskin/builder')}';
  import { fromImage } from '${locate('siskin/image')}';
  import { InferenceSession, Tensor } from '${locate('siskin/ort')}';

  globalThis.violations = [];
  addEventListener('securitypolicyviolation', (event) => violations.push(event.blockedURI));
  const pixels = Float32Array.from({ length: 3 * 224 * 224 }, (_, i) => Math.floor(i / 224 / 224));

  globalThis.outcome = (async () => {
    const model = await load('/models/classifier.onnx');
    const { scores } = await model.run({
      image: { dtype: 'float32', shape: [1, 3, 224, 224], data: pixels },
    });
    model.dispose();

    const builder = await createBuilder();
    const x = builder.input('x', { dataType: 'float32', shape: [1, 3, 1, 1] });
    const session = await InferenceSession.create(builder.build({ y: builder.add(x, x) }));
    const { data, shape } = fromImage(new ImageData(Uint8ClampedArray.of(255, 0, 255, 255), 1));
    const { y } = await session.run({ x: new Tensor('float32', data, shape) });

    return {
      worker: model.worker,
      threads: model.threads,
      scores: Array.from(scores.data, (score) => Number(score.toFixed(3))),
      doubled: [...y.data],
    };
  })();`;

export const RESULTS = { scores: [8, -2], doubled: [2, 0, 2] };

/** `threads` is the default that docs/api.md gives for so many cores. */
export const PAGES = [
  { name: 'an ordinary page', headers: {}, cores: 2, threads: 1 },
  { name: 'an isolated page', headers: ISOLATED, cores: 2, threads: 2 },
  { name: 'an isolated page with 16 cores', headers: ISOLATED, cores: 16, threads: 8 },
];

export const reportCores = (cores) =>
  `Object.defineProperty(navigator, 'hardwareConcurrency', { value: ${cores} });`;

export async function outcomeAt(url, cores) {
  const { page, problems } = await visit(url, (fresh) => fresh.addInitScript(reportCores(cores)));
  const outcome = await page.evaluate('outcome');
  expect(problems).toEqual([]);
  return { outcome, page };
}
