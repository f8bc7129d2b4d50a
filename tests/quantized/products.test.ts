import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { ENGINES } from '../support/engines.ts';

async function sweepWith(flags: string[], options: object) {
  const program = `
    import { sweep } from './tests/quantized/sweep.ts';
    console.log(JSON.stringify(await sweep(${JSON.stringify(options)}, 100)));`;
  const args = [...flags, '--input-type=module', '--eval', program];
  return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
}

const [plain, relaxed] = ENGINES.map(({ wasm }) => ({ wasm: wasm.pathname, threads: 2 }));

test.each([
  ['plain SIMD', [], plain],
  ['relaxed SIMD, from the baseline compiler on', [], relaxed],
  ['relaxed SIMD, in optimized code', ['--no-liftoff'], relaxed],
])('integer products are exact on %s', async (_, flags, options) => {
  const { faults, kernels } = await sweepWith(flags, options);
  expect(faults).toEqual([]);
  expect(kernels).toEqual([expect.stringMatching(/^int8 (dot|widened) gemm$/)]);
});

// Only x86 has these instructions to turn off.
(process.arch === 'x64' ? test : test.skip)(
  'without VNNI, where the dot product saturates, the bytes are widened',
  async () => {
    const flags = ['--no-enable-avx-vnni', '--no-enable-avx-vnni-int8'];
    expect(await sweepWith(flags, relaxed)).toEqual({ faults: [], kernels: ['int8 widened gemm'] });
  },
);
