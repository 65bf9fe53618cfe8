import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    root: import.meta.dirname,
    include: ['*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 60_000,
    // A third of the time goes on waiting for a stalled model or a retry.
    maxWorkers: 3,
  },
});
