import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // For the tests that open the client from its source.
  resolve: {
    alias: {
      '#temporal-sdk': join(import.meta.dirname, '../../src/temporal/sdk'),
      '@temporalio/client': join(import.meta.dirname, 'node_modules/@temporalio/client'),
    },
  },
  test: {
    include: ['test/temporal/*.test.ts'],
    globalSetup: 'test/temporal/setup.ts',
    // Much of the time goes on waiting for a lost worker to be given up on.
    maxWorkers: 3,
    isolate: false,
    testTimeout: 180_000,
    hookTimeout: 120_000,
  },
});
