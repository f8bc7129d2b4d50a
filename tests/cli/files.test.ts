// The .npy and JSON files that `siskin run` reads and writes.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runPython } from '../support/python.ts';
import { workplace } from './program.ts';

const ARRAYS = fileURLToPath(new URL('arrays.py', import.meta.url));
const { folder, put, siskin, json } = workplace();

let models = 0;

/** A model that gives each input back, with "'" after its name. */
const echo = (inputs) =>
  put(
    `${models++}.onnx`,
    writeModel({
      inputs,
      nodes: Object.keys(inputs).map((name) => node('Identity', [name], `${name}'`)),
      outputs: Object.fromEntries(Object.keys(inputs).map((name) => [`${name}'`, null])),
    }),
  );

const refusal = async (text: string, ...words: string[]) => {
  const { status, stderr } = await siskin('run', ...words);
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(text) });
};

describe('.npy', () => {
  beforeAll(() => runPython(ARRAYS, 'save', folder), 600_000);

  async function readAs(dtypes: Record<string, string>) {
    const words = Object.keys(dtypes).flatMap((file) => ['-i', `${file}=${file}`]);
    return Object.values((await json('run', echo(dtypes), ...words)).outputs);
  }

  test.each([
    [
      'its own type',
      ([kind, size]) =>
        kind === 'U' ? 'string' : `${{ f: 'float', i: 'int', u: 'uint' }[kind]}${8 * size}`,
    ],
    ['float32', ([kind]) => (kind === 'U' ? 'string' : 'float32')],
    ['int64', ([kind]) => (kind === 'U' ? 'string' : 'int64')],
  ])(
    'every type, byte order and memory order that NumPy saves is read as %s',
    async (_, dtypeFor) => {
      const files = readdirSync(folder).filter((file) => /^\w\d-/.test(file));
      expect(files).toHaveLength(48);
      const counted = (dtype) =>
        Array.from({ length: 24 }, (_, i) => (dtype === 'string' ? `${i}` : i));
      expect(await readAs(Object.fromEntries(files.map((file) => [file, dtypeFor(file)])))).toEqual(
        files.map(dtypeFor).map((dtype) => ({ dtype, shape: [2, 3, 4], data: counted(dtype) })),
      );
    },
  );

  test('so are flags, a scalar and an empty array', async () => {
    expect(
      await readAs({ 'flags.npy': 'bool', 'scalar.npy': 'float32', 'empty.npy': 'float32' }),
    ).toEqual([
      { dtype: 'bool', shape: [2], data: [1, 0] },
      { dtype: 'float32', shape: [], data: [2.5] },
      { dtype: 'float32', shape: [0, 3], data: [] },
    ]);
  });

  test.concurrent.each([
    ['complex.npy', 'complex numbers'],
    ['objects.npy', 'Python objects'],
    ['records.npy', 'structured array'],
    ['several.npz', '.npz'],
    ['scalar.npy', '2.5 at index 0, which is no int32'],
  ])('%s is refused by name', (file, text) => refusal(text, echo({ x: 'int32' }), '-i', file));

  test('a file that is cut short is refused', () => {
    const cut = put('cut.npy', readFileSync(join(folder, 'scalar.npy')).subarray(0, -1));
    return refusal('7 bytes', echo({ x: 'float64' }), '-i', cut);
  });

  test('NumPy reads the outputs, which stay in their folder whatever their names', async () => {
    const model = echo({ '../up': 'int64', '/A': 'float16', '/a': 'bool' });
    const inputs = put(
      'three.json',
      '{"../up": [[9007199254740993], [-2]], "/A": 0.5, "/a": [true]}',
    );
    const paths = Object.values((await json('run', model, '-i', inputs, '-o', 'out')).files);
    expect(paths.toSorted()).toEqual(
      readdirSync(join(folder, 'out'))
        .map((file) => join('out', file))
        .sort(),
    );
    expect(await runPython(ARRAYS, 'show', ...paths.map((path) => join(folder, path)))).toContain(
      '[["int64", [[9007199254740993], [-2]]], ["float16", 0.5], ["bool", [true]]]',
    );
  });
});

describe('JSON', () => {
  test('each form of a tensor is read, and what is written is read back the same', async () => {
    const model = echo({
      nested: ['float32', [null, 2]],
      flat: ['float32', [null, 2]],
      full: 'uint8',
      big: ['int64', [4]],
      odd: ['float64', [4]],
    });
    const inputs = `\ufeff{
      "nested": [[1, 2.5], [-3e0, 4]], "flat": [1, 2, 3, 4], "full": {"shape": [1, 2], "dtype": "uint8", "data": [255, 0.0]},
      "big": [9223372036854775807, "-9007199254740993", 1e3, 7.0], "odd": ["NaN", "-Infinity", -0.0, 0.1]
    }`;
    const expected =
      `{"nested'":{"dtype":"float32","shape":[2,2],"data":[1,2.5,-3,4]},` +
      `"flat'":{"dtype":"float32","shape":[2,2],"data":[1,2,3,4]},` +
      `"full'":{"dtype":"uint8","shape":[1,2],"data":[255,0]},` +
      `"big'":{"dtype":"int64","shape":[4],"data":[9223372036854775807,-9007199254740993,1000,7]},` +
      `"odd'":{"dtype":"float64","shape":[4],"data":["NaN","-Infinity",-0.0,0.1]}}\n`;
    for (const text of [inputs, expected.replaceAll("'", '')]) {
      await siskin('run', model, '-i', put('in.json', text), '-o', 'out.json');
      expect(readFileSync(join(folder, 'out.json'), 'utf8')).toBe(expected);
    }
  });

  test.concurrent.each([
    ['[[1, 2], [3]]', 'differ in length'],
    ['[1, [2]]', '[2] at index 1'],
    ['[1, null]', 'null at index 1'],
    ['[1, NaN]', 'in quotes'],
    ['[1e39]', '1e39 at index 0'],
    ['{"shape": [2, 3], "data": [[1, 2], [3, 4], [5, 6]]}', 'data has the shape [3,2]'],
    ['{"dims": [1], "data": [1]}', '"dims"'],
    ['{"x": [1], "x": [2]}', "key 'x'"],
    ['{"X": [1]}', 'no input "X"'],
  ])('%s is refused', (text, cause) =>
    refusal(cause, echo({ x: 'float32' }), '-i', put(`${models}.json`, text)),
  );

  test('an input that no file gives is made up only on request', async () => {
    const words = [
      echo({ a: ['float32', [1]], b: ['float32', [1]] }),
      '-i',
      `a=${put('a.json', '[4]')}`,
    ];
    await refusal('"b"', ...words);
    expect(await json('run', ...words, '--random')).toMatchObject({
      madeUp: ['b'],
      outputs: { "a'": { data: [4] } },
    });
  });
});
