import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { globSync } from 'tinyglobby';
import { defineConfig } from 'vitest/config';

// The suites that need large programs have a config and an npm script each.
const files = globSync('test/**/*.test.ts', {
  cwd: import.meta.dirname,
  ignore: ['test/{contract,browser,temporal,install}/**', '**/node_modules/**'],
});

/** Other files share a process, and so load the source once. */
const needsOwnProcess = (file: string) =>
  file.startsWith('test/process/') || readFileSync(`${import.meta.dirname}/${file}`, 'utf8').includes('vi.mock(');

export default defineConfig({
  test: {
    projects: [true, false].map((isolate) => ({
      extends: true,
      test: {
        name: isolate ? 'apart' : 'shared',
        isolate,
        include: files.filter((file) => needsOwnProcess(file) === isolate),
      },
    })),
    // Vitest keeps a core free by default, which on two cores leaves one worker. Many tests wait for a process.
    maxWorkers: availableParallelism() + 2,
    restoreMocks: true,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
