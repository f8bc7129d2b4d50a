import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { convert, inspect, load } from 'siskin';
import { node, writeModel } from '../support/onnx-writer.ts';
import { failure, runOnce } from '../support/outcome.ts';
import { scratchFolder } from '../support/scratch.ts';

const root = scratchFolder();

/** Eight bytes of something else, then [10, 20] and [1, 2]. */
const WEIGHTS = new Uint8Array(Float32Array.of(-1, -1, 10, 20, 1, 2).buffer);

/** y = x * a + b */
const modelWith = (location: string, more = {}, second = location) =>
  writeModel({
    inputs: { x: ['float32', [2]] },
    initializers: {
      a: { dtype: 'float32', shape: [2], external: { location, offset: 8, length: 8, ...more } },
      b: { dtype: 'float32', shape: [2], external: { location: second, offset: 16 } },
    },
    nodes: [node('Mul', ['x', 'a'], 'scaled'), node('Add', ['scaled', 'b'], 'y')],
    outputs: { y: 'float32' },
  });

const expectRight = async (source, options?) =>
  expect([...(await runOnce(source, { x: [3, 4] }, options)).y.data]).toEqual([31, 82]);

let folders = 0;

/** Makes files and links (given as text) in a new folder, and gives the first one's path. */
function lay(files: Record<string, Uint8Array | string>): string {
  const folder = join(root, `${folders++}`);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (typeof content === 'string') symlinkSync(content, join(folder, name));
    else writeFileSync(join(folder, name), content);
  }
  return join(folder, Object.keys(files)[0]);
}

describe.each([{ worker: true }, { worker: false }])('with worker: $worker', (where) => {
  test('the files beside a path are read, and counted in onProgress', async () => {
    const model = modelWith('a.bin', {}, 'b.bin');
    const reports = [];
    const onProgress = (progress) => reports.push(progress);
    await expectRight(lay({ m: model, 'a.bin': WEIGHTS, 'b.bin': WEIGHTS }), {
      ...where,
      onProgress,
    });
    const total = model.length + 2 * WEIGHTS.length;
    expect(reports.at(-1)).toEqual({ loaded: total, total });
  });

  test("the option takes any source, and leaves the caller's bytes alone", async () => {
    const model = modelWith('./w.bin');
    for (const source of [WEIGHTS, new Blob([WEIGHTS]), lay({ other: WEIGHTS })]) {
      await expectRight(model, { ...where, externalData: { 'w.bin': source } });
    }
    expect([model.length > 0, WEIGHTS.length]).toEqual([true, 24]);
  });

  test('convert puts the weights into its file', async () => {
    await expectRight(await convert(lay({ m: modelWith('w'), w: WEIGHTS }), where));
  });
});

test.each(['sub/w.bin', 'sub/../w.bin', 'onnx::Mul_1', '..w', 'a b%2e?#'])(
  '"%s" is a file in the folder',
  async (name) => {
    await expectRight(pathToFileURL(lay({ m: modelWith(name), [name]: WEIGHTS })));
  },
);

test('the option wins over the file beside the model', async () => {
  const path = lay({ m: modelWith('w'), w: new Uint8Array(24) });
  await expectRight(path, { externalData: { w: WEIGHTS } });
});

test.each([
  '../w',
  'sub/../../w',
  '..\\w',
  join(root, 'w'),
  '\\w',
  '//localhost/w',
  'http://localhost/w',
  'C:\\w',
  'w\0',
  '',
  '.',
])('%j leads to no file in the folder, whatever is there', async (location) => {
  const path = lay({ 'in/m': modelWith(location), w: WEIGHTS });
  await expect(load(path, { externalData: { [location]: WEIGHTS } })).rejects.toMatchObject(
    failure('INVALID_MODEL', "model's folder"),
  );
});

describe('links', () => {
  test("Hugging Face's cache, where both files are links into one folder, works", async () => {
    const snapshot = {
      'snapshots/1/m.onnx': '../../blobs/a',
      'snapshots/1/m.data': '../../blobs/b',
    };
    await expectRight(lay({ ...snapshot, 'blobs/a': modelWith('m.data'), 'blobs/b': WEIGHTS }));
  });

  test.each([
    ['beside the link', { 'given/m': '../real/m', 'given/w': WEIGHTS }],
    ['beside the model itself', { 'given/m': '../real/m', 'real/w': WEIGHTS }],
  ])("a linked model's data may lie %s", async (_, files) => {
    await expectRight(lay({ ...files, 'real/m': modelWith('w') }));
  });

  test.each([
    ['a linked file', 'w', { 'in/w': '../inner/w' }],
    ['a linked folder', 'sub/w', { 'in/sub': '../inner' }],
    ['a folder', 'w', { 'in/w/x': WEIGHTS }],
  ])('%s outside is refused', async (_, location, files) => {
    const path = lay({ 'in/m': modelWith(location), 'inner/w': WEIGHTS, ...files });
    await expect(load(path)).rejects.toMatchObject(failure('INVALID_MODEL', "model's folder"));
  });
});

test.each([
  [{}, WEIGHTS.subarray(0, 23), 'too short'],
  [{ offset: 2n ** 32n }, WEIGHTS, 'too short'],
  [{ offset: 2n ** 63n - 1n }, WEIGHTS, 'too short'],
  [{ offset: 2n ** 64n }, WEIGHTS, 'no offset'],
  [{ offset: -8 }, WEIGHTS, 'no offset'],
  [{ length: 12 }, WEIGHTS, 'do not match'],
])('data that do not fit are INVALID_MODEL (%#)', async (entries, w, text) => {
  await expect(load(modelWith('w', entries), { externalData: { w } })).rejects.toMatchObject(
    failure('INVALID_MODEL', text),
  );
});

test('missing data are FETCH_FAILED by name, but the model can be inspected', async () => {
  const model = modelWith('w.bin');
  await expect(load(lay({ m: model }))).rejects.toMatchObject(failure('FETCH_FAILED', '"w.bin"'));
  await expect(load(model)).rejects.toMatchObject(failure('FETCH_FAILED', /"w.bin".*externalData/));
  const { nodes, unsupported } = await inspect(model);
  expect(nodes.map(({ op }) => op)).toEqual(['Mul', 'Add']);
  expect(unsupported).toEqual(['the external data in "w.bin"']);
});

describe('over HTTP', () => {
  const servers = [];
  const seen = [];

  /** A route is a file, or the URL to redirect to. */
  async function serve(routes: Record<string, Uint8Array | string>): Promise<string> {
    const server = createServer(({ url, headers }, response) => {
      seen.push({ url, key: headers.authorization });
      const route = routes[url];
      if (typeof route === 'string') response.writeHead(302, { location: route }).end();
      else response.writeHead(route ? 200 : 404).end(route);
    });
    servers.push(server);
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    return `http://127.0.0.1:${server.address().port}`;
  }

  afterEach(() => {
    seen.length = 0;
    for (const server of servers.splice(0)) server.close().closeAllConnections();
  });

  test('a location is a path beside the URL, and nothing in it is markup', async () => {
    const model = modelWith('%2e%2e/a?b');
    const origin = await serve({ '/v/m?x=1': model, '/v/%252e%252e/a%3Fb': WEIGHTS });
    await expectRight(`${origin}/v/m?x=1`);
    await expectRight(await fetch(`${origin}/v/m?x=1`));
  });

  test("both files may redirect to a store with other names, as Hugging Face's do", async () => {
    const store = await serve({ '/1': modelWith('w'), '/2': WEIGHTS });
    await expectRight(`${await serve({ '/r/m': `${store}/1`, '/r/w': `${store}/2` })}/r/m`);
  });

  test("the data may lie where the model moved to, which does not get the caller's headers", async () => {
    const moved = await serve({ '/new/m': modelWith('w'), '/new/w': WEIGHTS });
    const origin = await serve({ '/old/m': `${moved}/new/m` });
    await expectRight(new Request(`${origin}/old/m`, { headers: { authorization: 'mine' } }));
    expect(seen.slice(-2)).toEqual([
      { url: '/old/w', key: 'mine' },
      { url: '/new/w', key: undefined },
    ]);
  });

  test('a missing file is FETCH_FAILED', async () => {
    const origin = await serve({ '/m': modelWith('w.bin') });
    await expect(load(`${origin}/m`)).rejects.toMatchObject(failure('FETCH_FAILED', /w.bin.*404/));
  });
});
