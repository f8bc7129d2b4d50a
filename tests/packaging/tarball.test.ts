import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { nodeBinary } from '../../scripts/toolchain/node.ts';
import { createProject, NODE_PROGRAM, output, pack } from './project.ts';

const project = await createProject(await pack(), {
  'main.js': NODE_PROGRAM,
  'main.cjs': `require('siskin').load('add.onnx', { wasm: require.resolve('siskin/siskin.wasm') })
    .then((model) => model.run({ a: [1], b: [2] })).then(({ sum }) => console.log(sum.data[0]));`,
  'server.js': `import { load } from 'siskin'; import 'siskin/builder'; import 'siskin/image';
    import 'siskin/ort'; console.log(typeof load);`,
  'typed.ts': `
    import { load, SiskinError, type Tensor } from 'siskin';
    import { createBuilder } from 'siskin/builder';
    import { fromImage } from 'siskin/image';
    import { InferenceSession } from 'siskin/ort';
    using model = await load('add.onnx', { threads: 2 });
    const { sum } = await model.run({ a: [1], b: { shape: [1], data: new Float32Array(1) } });
    const first = (tensor: Tensor): bigint | undefined =>
      tensor.dtype === 'int64' ? tensor.data[0] : undefined;
    if (sum) first(sum);
    await model.run({ a: fromImage(new ImageData(1, 1)) });
    const builder = await createBuilder();
    const x = builder.input('x', { dataType: 'float32', shape: ['n'] });
    await InferenceSession.create(builder.build({ y: builder.relu(x) }));
    // @ts-expect-error
    load('add.onnx', { threads: 'two' });
    // @ts-expect-error
    new SiskinError('NO_SUCH_CODE', '');`,
});

test('the package brings no other', async () => {
  const installed = await readdir(join(project, 'node_modules'));
  expect(installed.filter((name) => !name.startsWith('.'))).toEqual(['siskin']);
});

test.each([20, 24])('Node %d runs a model by import and by require', async (major) => {
  const node = await nodeBinary(major);
  expect(await output(node, ['main.js'], project)).toBe('true 2 11,22\n');
  expect(await output(node, ['main.cjs'], project)).toBe('3\n');
});

test.each([20, 24])('Node %d runs the installed program', async (major) => {
  const words = ['node_modules/.bin/siskin', 'run', 'add.onnx', '--check', '--json'];
  const { check, outputs } = JSON.parse(await output(await nodeBinary(major), words, project));
  expect([check.agrees, outputs.sum.dtype]).toEqual([true, 'float32']);
});

test('a server that renders pages can import every entry, also as built for a browser', async () => {
  const bundling = ['server.js', '--bundle', '--format=esm', '--outfile=for-browser.js'];
  await output(resolve('node_modules/.bin/esbuild'), bundling, project);
  for (const file of ['server.js', 'for-browser.js']) {
    expect(await output(process.execPath, [file], project)).toBe('function\n');
  }
});

test.each([
  ['nodenext', 'nodenext'],
  ['bundler', 'esnext'],
])('the type declarations check a program under %s resolution', async (resolution, module) => {
  const tsc = resolve('node_modules/typescript/bin/tsc');
  const flags = ['--noEmit', '--strict', '--target', 'es2022'];
  flags.push('--module', module, '--moduleResolution', resolution);
  const checking = output(process.execPath, [tsc, ...flags, 'typed.ts'], project);
  expect(await checking.catch((error) => error.stdout || error.message)).toBe('');
});
