// The package's own files. Bundlers find them only while these expressions stay literal.

export const engineUrl = (relaxed: boolean) =>
  relaxed
    ? new URL('./siskin-relaxed.wasm', import.meta.url)
    : new URL('./siskin.wasm', import.meta.url);

/** Vite and webpack emit the real files and skip these copies; esbuild does the reverse. */
export const inlineCopy = async (name: 'plain' | 'relaxed' | 'worker'): Promise<string> =>
  (await import(/* @vite-ignore */ /* webpackIgnore: true */ `./inline/${name}.js`)).default;
