// An earlier release's approvals carry less than the check now records, and must still let their runs finish.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { linesOf, open, restoreDatabase, settle } from './support.ts';

const GATES = join(import.meta.dirname, '../fixtures/gates');

test.for(readdirSync(GATES))('each run that is paused above an irreversible node in %s ships once', async (file) => {
  const box = sandbox();
  restoreDatabase(box, readFileSync(join(GATES, file), 'utf8'));
  const { runs } = open(box);
  const statuses = [];
  for (const { id } of await runs.list())
    statuses.push((await settle(runs, runs.answer(id, { approved: true }))).status);
  expect([statuses, linesOf(box, 'log')]).toEqual([Array(4).fill('succeeded'), Array(4).fill('shipped')]);
});
