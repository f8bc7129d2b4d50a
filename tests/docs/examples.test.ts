// Runs the examples of the docs' pages.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { workplace } from '../cli/program.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { tensor } from '../support/tensors.ts';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
const { folder, put, node: runNode, siskin } = workplace();

mkdirSync(join(folder, 'node_modules'));
symlinkSync(PROJECT, join(folder, 'node_modules/siskin'));
put('image.json', JSON.stringify(Array(16).fill(1)));
put(
  'model.onnx',
  writeModel({
    inputs: { image: ['float32', [1, 1, 4, 4]] },
    initializers: {
      weights: tensor('float32', [2, 1, 1, 1], [2, 3]),
      bias: tensor('float32', [2, 1, 1], [1, -1]),
    },
    nodes: [
      { ...node('Conv', ['image', 'weights'], 'features', { strides: [2, 2] }), name: 'conv' },
      { ...node('Add', ['features', 'bias'], 'shifted'), name: 'shift' },
      { ...node('Relu', ['shifted'], 'scores'), name: 'relu' },
    ],
    outputs: { scores: 'float32' },
  }),
);

function blocksOf(page: string, language: string): [string, string][] {
  const text = readFileSync(join(PROJECT, 'docs', page), 'utf8');
  const blocks = text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'));
  return [...blocks].map(([, block], i) => [`${page}, example ${i + 1}`, block]);
}

const SCRIPTED = ['builder.md', 'custom-operators.md', 'inspection.md', 'siskin-format.md'];

test.each(SCRIPTED.flatMap((page) => blocksOf(page, 'js')))(
  '%s prints what its comments say',
  async (_, code) => {
    const stdout = [...code.matchAll(/^\/\/ (.*\n)/gm)].map(([, line]) => line).join('');
    expect(await runNode(put('example.mjs', code))).toEqual({ status: 0, stdout, stderr: '' });
  },
);

test.each(blocksOf('command-line.md', 'console'))('%s prints what it shows', async (_, block) => {
  for (const session of block.split(/^\$ siskin /m).slice(1)) {
    const [command, ...lines] = session.trimEnd().split('\n');
    // "..." stands for any text.
    const parts = lines.join('\n').split('...');
    const pattern = parts.map((part) => part.replace(/[^\w\s]/g, '\\$&')).join('[^]*');
    const stdout = expect.stringMatching(`^${pattern}\n$`);
    expect(await siskin(...command.split(' '))).toEqual({ status: 0, stdout, stderr: '' });
  }
});
