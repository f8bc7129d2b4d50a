// The ways a model can be made to run, as options for `load`.
const inDist = (file: string) => new URL(`../../dist/${file}`, import.meta.url);

export const ENGINES = [
  { name: 'plain SIMD', wasm: inDist('siskin.wasm') },
  { name: 'relaxed SIMD', wasm: inDist('siskin-relaxed.wasm') },
];

/** Each engine with and without the optimizer. */
export const CONFIGURATIONS = ENGINES.flatMap(({ name, wasm }) => [
  { name: `${name}, optimized`, options: { wasm, optimize: true } },
  { name: `${name}, unoptimized`, options: { wasm, optimize: false } },
]);
