import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { expectRowsToMatchJournal, inStore, open, settle } from './support.ts';

const GATED = [
  { id: 'first', approval: 'Go?' },
  { id: 'second', depends_on: ['first'], approval: 'Sure?' },
];

async function paused() {
  const box = sandbox();
  const { runs } = open(box);
  return { box, runs, run: await settle(runs, runs.start(box.save(GATED))) };
}

test('rows are made again from the journal, and an answer can still be repeated', async () => {
  const { box, runs, run } = await paused();
  const answer = { approved: true, ticket: run.waiting[0].ticket };
  const before = await settle(runs, runs.answer(run.id, answer));
  inStore(box.home, (store) => {
    store.db.exec("DELETE FROM scopes; UPDATE nodes SET body = '{}'");
    store.db.transaction(() => store.journal({ number: 1 }).refold());
    expectRowsToMatchJournal(store, store.get(1));
  });
  const [first, second] = before.nodes;
  // The second gate is still open, so the time that it has waited grows.
  const after = await settle(runs, runs.answer(run.id, answer));
  expect(after.nodes).toEqual([first, { ...second, waitedMs: expect.any(Number) }]);
});

test('an event that this release does not know is refused, and nothing is added after it', async () => {
  const { box, runs, run } = await paused();
  const event = JSON.stringify({ type: 'run.rewound', at: 1, scope: '' });
  inStore(box.home, ({ db }) => db.run('INSERT INTO events VALUES (1, ?, NULL, ?)', run.seq + 1, event));
  for (const mover of [runs, open(box).runs])
    await expect(mover.answer(run.id, { approved: true })).rejects.toThrow(/"run.rewound".*Upgrade Tramline/);
  expect(await runs.record(run.id)).toMatchObject({ status: 'paused', seq: run.seq + 1 });
});

test('a commit is flushed through the cache of a Mac', async () => {
  const { box } = await paused();
  expect(inStore(box.home, ({ db }) => db.get('PRAGMA fullfsync').fullfsync)).toBe(1);
});
