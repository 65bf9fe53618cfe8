// Every release goes on with what an earlier one left unattended: its waits, questions, triggers, memory and tokens.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { serve } from '../server/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { eventually, expectRowsToMatchJournal, inStore, linesOf, restoreDatabase } from './support.ts';

const HOMES = join(import.meta.dirname, '../fixtures/service-homes');

// Two stored names are digests of the project's path, so a home that is restored elsewhere needs them made again.
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const memoryOf = (project) => `memory/project-${sha256(project).slice(0, 12)}/memory.db`;
const occasionOf = (project, key) =>
  sha256(JSON.stringify([project, 'roll-out', 'listed', 'queued', key])).slice(0, 40);

describe.for(readdirSync(HOMES))('an unattended home of release %s', (release) => {
  const read = (file) => readFileSync(join(HOMES, release, file), 'utf8');
  const { ids, token } = JSON.parse(read('kept.json'));

  function restored() {
    const box = sandbox();
    let runs = read('tramline.sql');
    for (const [, digest, key] of runs.matchAll(/INTO occasions .*'trigger:(\w+)'.*'"(\w+)"'/g))
      runs = runs.replaceAll(digest, occasionOf(box.dir, key));
    restoreDatabase(box, runs);
    restoreDatabase(box, read('access.sql'), 'access.db');
    restoreDatabase(box, read('memory.sql'), memoryOf(box.dir));
    return box;
  }

  test('ends its wait, its question and its gate, and sends each item once', async () => {
    const box = restored();
    inStore(box.home, (store) => {
      for (const run of store.list({})) expectRowsToMatchJournal(store, run);
    });
    await box.json(3, 'signal', ids.sleeping, 'built', '--payload', '{"build": 8}');
    for (const id of [ids.sleeping, ids.asking]) await box.json(3, 'answer', id, 'pick', '--choose', 'staging');
    for (const id of [ids.sleeping, ids.asking, ids.gated]) await box.json(0, 'approve', id);
    expect(linesOf(box, 'ledger')).toEqual(['sleeping 8 staging', 'asking 7 staging', 'gated 7 canary']);
  });

  test('takes its token, and polls on without starting an item again', async () => {
    const box = restored();
    box.write('items.json', [{ id: 'finished' }, { id: 'gated' }, { id: 'new' }]);
    const server = await serve(box);
    const items = async () => {
      const response = await server.send('/api/runs', { headers: { authorization: `Bearer ${token}` } });
      return (await response.json()).map(({ trigger }) => trigger.key);
    };
    await eventually(items).toContain('new');
    expect((await items()).sort()).toEqual([...Object.keys(ids), 'new'].sort());
  });

  test('recalls what a person approved, and keeps a draft for review', async () => {
    const box = restored();
    const found = async (...flags) =>
      (await box.json(0, 'memory', 'search', 'canary', ...flags)).map(({ content }) => content).sort();
    expect(await found()).toEqual(['Canaries go first']);
    expect(await found('--pending')).toEqual(['Canaries go first', 'Sent finished 7 canary']);
  });
});
