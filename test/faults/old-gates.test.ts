// An earlier release's approvals carry less than the check now records, and must still let their runs finish.
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { linesOf, open, settle } from './support.ts';

const GATES = join(import.meta.dirname, '../fixtures/gates');

test.for(readdirSync(GATES))('each run that is paused above an irreversible node in %s ships once', async (file) => {
  const box = sandbox();
  mkdirSync(box.home);
  const db = new DatabaseSync(join(box.home, 'tramline.db'));
  db.exec(`PRAGMA journal_mode = WAL; ${readFileSync(join(GATES, file), 'utf8').replaceAll('/fixture', box.root)}`);
  db.close();
  const { runs } = open(box);
  const statuses = [];
  for (const { id } of await runs.list())
    statuses.push((await settle(runs, runs.answer(id, { approved: true }))).status);
  expect([statuses, linesOf(box, 'log')]).toEqual([Array(4).fill('succeeded'), Array(4).fill('shipped')]);
});
