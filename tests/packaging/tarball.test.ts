import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { nodeBinary } from '../../scripts/toolchain/node.ts';
import { createProject, NODE_PROGRAM, output, pack } from './project.ts';

const project = await createProject(await pack(), {
  'main.js': NODE_PROGRAM,
  'main.cjs': `require('siskin').load('add.onnx', { wasm: require.resolve('siskin/siskin.wasm') })
    .then((model) => model.run({ a: [1], b: [2] })).then(({ sum }) => console.log(sum.data[0]));`,
  'typed.ts': `
    import { load, SiskinError, type Tensor } from 'siskin';
    using model = await load('add.onnx', { threads: 2 });
    const { sum } = await model.run({ a: [1], b: { shape: [1], data: new Float32Array(1) } });
    const first = (tensor: Tensor): bigint | undefined =>
      tensor.dtype === 'int64' ? tensor.data[0] : undefined;
    if (sum) first(sum);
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

test('the type declarations check a program', async () => {
  const tsc = resolve('node_modules/typescript/bin/tsc');
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022'];
  const checking = output(process.execPath, [tsc, ...flags, 'typed.ts'], project);
  expect(await checking.catch((error) => error.stdout || error.message)).toBe('');
});
