// The simulations and the kills of the default suite, at length: npm run torture -- --seeds 500 --kills 30
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const count = (fallback) => ({ type: 'string', default: fallback });
const { values } = parseArgs({ options: { seeds: count('10000'), kills: count('1000'), 'first-seed': count('1') } });
const { seeds, kills, 'first-seed': first } = values;
const OF_FILES = { simulation: 'test/checkpoints/property.test.ts', kills: 'test/changes/kills.test.ts' };
const files = Object.entries({ simulation: seeds, operator: seeds, kills }).flatMap(([name, wanted]) =>
  Number(wanted) > 0 ? [`test/faults/${name}.test.ts`, OF_FILES[name]] : [],
);
if (files.length === 0 || !Object.values(values).every((value) => /^\d+$/.test(value))) {
  console.error('--seeds, --kills and --first-seed take whole numbers. Only one of the first two may be 0.');
  process.exit(2);
}

const options = {
  cwd: fileURLToPath(new URL('..', import.meta.url)),
  env: { ...process.env, TORTURE_SEEDS: seeds, TORTURE_KILLS: kills, TORTURE_FIRST_SEED: first },
  stdio: 'inherit',
};
for (const args of [
  ['scripts/build.mjs', 'cli'],
  ['node_modules/vitest/vitest.mjs', 'run', '--maxWorkers=2', ...files],
]) {
  const { status } = spawnSync(process.execPath, args, options);
  if (status !== 0) process.exit(status ?? 1);
}
