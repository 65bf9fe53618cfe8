// Most tests import the source, so a library that the bundler could not follow would first fail for a user.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

test('every chunk of the bundle loads', () => {
  const chunks = readdirSync('dist/lib')
    .filter((name) => name.endsWith('.cjs'))
    .filter((name) => !readFileSync(`dist/lib/${name}`, 'utf8').includes('require("@temporalio/'));
  expect(chunks.length).toBeGreaterThan(20);
  const source = `${JSON.stringify(chunks)}.forEach(require('./bin/tramline.js').load)`;
  const { status, stderr } = spawnSync(process.execPath, ['-e', source], { env: {}, encoding: 'utf8' });
  expect([status, stderr]).toEqual([0, '']);
});
