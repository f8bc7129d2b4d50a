// Tests named *.slow.test.ts belong to `npm run test:all`, which sets SISKIN_SLOW_TESTS.
const slow = process.env.SISKIN_SLOW_TESTS === '1';

/** @type {import('jest').Config} */
export default {
  roots: ['<rootDir>/tests'],
  testMatch: slow ? ['**/*.slow.test.ts'] : ['**/*.test.ts', '!**/*.slow.test.ts'],
  testTimeout: 120_000,
  maxWorkers: '100%',
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
};
