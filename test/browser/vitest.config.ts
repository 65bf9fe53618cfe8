import { defineConfig } from 'vitest/config';

// No test waits on a delay, so a slow machine only makes the suite take longer.
export default defineConfig({
  test: {
    include: ['test/browser/*.test.ts'],
    setupFiles: 'test/browser/setup.ts',
    isolate: false,
    maxWorkers: 2,
    testTimeout: 180_000,
    hookTimeout: 120_000,
  },
});
