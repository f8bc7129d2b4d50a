// The builder and custom operators in a page.
import { expect, test } from '@jest/globals';
import { serve, visit } from './site.ts';

test('a page builds a graph around a download and an operator of its own', async () => {
  const { origin, requests } = await serve({});
  const { page, problems } = await visit(`${origin}/blank.html`);
  await page.evaluate(
    `import('/dist/index.js').then(({ load }) => load('/add.onnx')).then(() => {})`,
  );
  expect(requests).not.toContain('/dist/builder.js');

  const results = await page.evaluate(`(async () => {
    const { load } = await import('/dist/index.js');
    const b = await (await import('/dist/builder.js')).createBuilder();
    const type = { dataType: 'float32', shape: [2] };
    const x = b.input('x', type);
    const { sum } = await b.call('/add.onnx', { a: x, b: x });
    const graph = b.build({ y: b.custom('page.Scale', [sum], { outputs: [type] })[0] });
    // Only the page's own thread has a document.
    const scale = ([x]) => [{ ...x, data: x.data.map((each) => each * document.title) }];
    const open = (worker, run) =>
      load(graph, { worker, customOps: { 'page.Scale': { outputs: (types) => types, run } } });
    document.title = '10';
    const inputs = { x: [1, 2] };
    const results = [(await open(false, scale)).runSync(inputs).y.data.join()];
    for (const worker of [true, false]) {
      const model = await open(worker, async (given) => scale(given));
      results.push((await model.run(inputs)).y.data.join());
      const failing = await open(worker, () => JSON.parse('{'));
      results.push(await failing.run(inputs).catch(({ code, cause }) => code + ' ' + cause.name));
    }
    return results;
  })()`);
  const [sums, failure] = ['20,40', 'RUN_FAILED SyntaxError'];
  expect(results).toEqual([sums, sums, failure, sums, failure]);
  expect(problems).toEqual([]);
  expect(requests.filter((path) => path.endsWith('.wasm'))).toHaveLength(1);
});
