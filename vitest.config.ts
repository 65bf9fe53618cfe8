import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// The suites that need large programs have a config and an npm script each.
export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/contract/**', 'test/browser/**', 'test/temporal/**', 'test/install/**', '**/node_modules/**'],
    // Vitest keeps a core free by default, which on two cores leaves one worker. Many tests wait for a process.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
