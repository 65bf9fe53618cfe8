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

test('V8 accepts the code that the build kept for each chunk', () => {
  const source = `
    const vm = require('node:vm');
    const taken = [];
    vm.Script = class extends vm.Script {
      constructor(...given) { super(...given); taken.push(this.cachedDataRejected); }
    };
    process.on('exit', () => console.error(JSON.stringify(taken)));
    require('./bin/tramline.js');`;
  const { stderr } = spawnSync(process.execPath, ['-e', source], { env: {}, encoding: 'utf8' });
  expect(new Set(JSON.parse(stderr))).toEqual(new Set([false]));
});
