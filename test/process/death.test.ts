import * as fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { settleDeath, timeOfDeath } from '../../src/process/death.ts';
import { sandbox } from '../support/sandbox.ts';

vi.mock('node:fs', async (original) => ({
  ...(await original()),
  appendFileSync(file) {
    fs.utimesSync(file, new Date(), new Date());
    throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  },
}));

test('a full disk neither stops recovery nor moves the time of a death', () => {
  const box = sandbox();
  const died = new Date(Date.now() - 1000);
  fs.utimesSync(box.write('died', ''), died, died);
  settleDeath(box.dir);
  expect(timeOfDeath(box.dir)).toBeCloseTo(died.getTime(), 1);
});
