// Compilers lower `using` to the registered symbol where the built-in one is missing.
const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for('Symbol.dispose');

/** Fits a class that stands for something in the engine for `using`, and for frameworks. */
export function makeHandle(
  { prototype }: { prototype: Disposable & { dispose(): void } },
  tag: string,
) {
  prototype[DISPOSE] = prototype.dispose;
  // Vue wraps untagged objects in proxies, through which private fields cannot be reached.
  Object.defineProperty(prototype, Symbol.toStringTag, { value: tag });
}
