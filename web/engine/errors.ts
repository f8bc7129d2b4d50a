export type ErrorCode =
  | 'FETCH_FAILED'
  | 'INVALID_MODEL'
  | 'UNSUPPORTED'
  | 'INVALID_INPUT'
  | 'RUN_FAILED'
  | 'LIMIT_EXCEEDED'
  | 'OUT_OF_MEMORY'
  | 'ABORTED'
  | 'ENGINE_FAILED'
  | 'DISPOSED';

/** Every failure of siskin's. After any but `ENGINE_FAILED`, every model keeps working. */
export class SiskinError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.name = code === 'ABORTED' ? 'AbortError' : 'SiskinError';
    this.code = code;
  }
}

/** Gives a foreign exception a code and a context. One of ours has both already. */
export function asSiskinError(cause: unknown, code: ErrorCode, context: string): SiskinError {
  if (cause instanceof SiskinError) return cause;
  const reason = (cause as Error | undefined)?.message ?? cause;
  return new SiskinError(code, `${context}: ${reason}`, { cause });
}

export const invalidInput = (message: string) => new SiskinError('INVALID_INPUT', message);
