import { existsSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test, vi } from 'vitest';
import { withGit } from '../checkpoints/support.ts';
import { logs } from '../support/in-process.ts';
import { receiver } from '../support/receiver.ts';
import { hook, noting, project, setClock } from './support.ts';

const HANG = 'test -e ok || { touch began; sleep 30; }';
const hanging = (more = {}, node = {}) => ({
  name: 'w',
  nodes: [logs('a'), logs('b', ['a'], HANG, node)],
  ...more,
});

/** Lets `begin` take a run on, and ends its process while a node hangs. */
async function interrupt(box, begin) {
  const tramline = box.open();
  const count = box.lines().filter((line) => line === 'b').length;
  await begin(tramline);
  await vi.waitUntil(() => box.lines().filter((line) => line === 'b').length > count, { timeout: 20_000 });
  await tramline.close();
  return (await box.runs.list())[0];
}

const started = (box, workflow) => interrupt(box, ({ runs }) => runs.start(box.save(workflow)));

test('a triggered run is resumed from its stored definition, and keeps its place ahead of the queue', async () => {
  const box = project();
  await box.enable(noting({ h: hook({ overlap: 'queue' }) }, hanging()));
  await box.deliver('1', {});
  await box.deliver('2', {});
  await interrupt(box, ({ triggers }) => triggers.pass());
  box.save({ name: 'w', nodes: [logs('changed')] });
  box.write('ok', '');
  await Promise.all([box.wake(), box.wake()]);
  expect(box.log()).toBe('a b b a b');
});

test.each([
  ['that did not ask for it', {}, async () => {}],
  ['that was cancelled while it lay interrupted', { auto_resume: true }, (box, run) => box.runs.cancel(run.id)],
])('a run %s is not resumed', async (_, more, act) => {
  const box = project();
  await act(box, await started(box, hanging(more)));
  expect((await box.wake()).woken).toEqual([]);
});

test('a run that was undone is not resumed', async () => {
  const box = project();
  withGit(box);
  await box.runs.undo((await started(box, hanging({ auto_resume: true, checkpoints: true }))).id);
  expect(await box.wake()).toMatchObject({ woken: [], problems: [expect.stringMatching(/undone/)] });
});

test('a run that failed is not resumed, and auto_resume: false holds for a triggered one', async () => {
  const box = project();
  await box.run({ name: 'failing', auto_resume: true, nodes: [{ id: 'a', bash: 'false' }] });
  await box.enable(noting({ t: { every: '1h' } }, hanging({ auto_resume: false })));
  await interrupt(box, ({ triggers }) => triggers.fire('w', 't'));
  expect((await box.wake()).woken).toEqual([]);
});

test('it gives up after three times with no node finished', async () => {
  const box = project();
  await started(box, hanging({ auto_resume: true }));
  for (let time = 0; time < 3; time++) await interrupt(box, ({ triggers }) => triggers.pass());
  expect(await box.wake()).toMatchObject({ woken: [], problems: [expect.stringMatching(/three times/)] });
  expect([box.log(), (await box.wake()).problems]).toEqual(['a b b b b', []]);
});

test('a node that finishes starts the count again', async () => {
  const box = project();
  const step = (n) => ({
    id: `n${n}`,
    depends_on: n > 0 ? [`n${n - 1}`] : [],
    bash: `test -e ${n} || { touch ${n}; echo b >> log; sleep 30; }`,
  });
  await started(box, { name: 'w', auto_resume: true, nodes: [0, 1, 2, 3, 4].map(step) });
  for (let time = 0; time < 4; time++) await interrupt(box, ({ triggers }) => triggers.pass());
  await box.wake();
  expect((await box.runs.list())[0].status).toBe('succeeded');
});

test('it never passes an irreversible node that had started', async () => {
  const box = project();
  const nodes = [{ id: 'g', approval: 'Go?' }, logs('b', ['g'], HANG, { irreversible: true })];
  const { id } = await box.run({ name: 'w', auto_resume: true, nodes });
  await interrupt(box, ({ runs }) => runs.answer(id, { approved: true }));
  expect(await box.wake()).toMatchObject({ woken: [], problems: [expect.stringMatching(/irreversible/)] });
  expect(box.log()).toBe('b');
});

test('an interruption is notified as a failure only once nothing is going to resume the run', async () => {
  const box = project();
  const { url, bodies } = await receiver();
  box.write(`${box.home}/config.json`, { notify: [{ type: 'webhook', url, on: ['failed'] }] });
  const nodes = [{ id: 'g', approval: 'Go?' }, logs('b', ['g'], HANG, { irreversible: true })];
  const stuck = await box.run({ name: 'stuck', auto_resume: true, nodes });
  await interrupt(box, ({ runs }) => runs.answer(stuck.id, { approved: true }));
  const resumed = await started(box, hanging({ auto_resume: true }));
  expect(bodies()).toEqual([]);
  box.write('ok', '');
  await box.wake();
  await box.wake();
  expect((await box.runs.record(resumed.id)).status).toBe('succeeded');
  expect(bodies()).toMatchObject([
    { run: { id: stuck.id }, message: expect.stringMatching(/not resumed.*irreversible/s) },
  ]);
});

test('prune forgets old occasions that used up no key, and what sandboxes put aside', async () => {
  const box = project();
  setClock('2027-01-01T00:00Z');
  await box.enable(noting({ h: hook({ when: "$event.what == 'go'" }), t: { every: '1h' } }));
  await box.deliver('1', { what: 'go' });
  await box.deliver('2', { what: 'no' });
  await box.deliver('3', 'no JSON');
  for (const time of ['2027-01-01T01:00Z', '2027-01-01T02:00Z']) {
    vi.setSystemTime(new Date(time));
    await box.wake();
  }
  const [old, young] = ['2027-01-01', '2027-02-01'].map((day) => {
    const folder = dirname(box.write(`${box.home}/undone/${day}/opencode.json`, '{}'));
    utimesSync(folder, new Date(day), new Date(day));
    return folder;
  });
  vi.setSystemTime(new Date('2027-02-05'));
  await box.deliver('4', { what: 'no' });
  await box.deliver('5', { what: 'no' });
  const prune = (dryRun) => box.runs.prune({ olderThanMs: 30 * 86_400_000, dryRun });
  expect([(await prune(true)).undone, existsSync(old), (await box.states('h')).length]).toEqual([[old], true, 5]);
  expect([(await prune(false)).undone, existsSync(old), existsSync(young)]).toEqual([[old], false, true]);
  expect([await box.states('h'), await box.states('t')]).toEqual([['started', 'filtered', 'filtered'], ['started']]);
  expect(await box.deliver('1', { what: 'go' })).toBe('repeated');
});

test('retention prunes the runs that ended longer ago, and a bare number is refused', async () => {
  const box = project();
  setClock('2027-01-01');
  await box.run([logs('old')]);
  vi.setSystemTime(new Date('2027-01-20'));
  const { id } = await box.run([logs('new')]);
  vi.setSystemTime(new Date('2027-02-05'));
  box.write(`${box.home}/config.json`, { retention: '30' });
  expect((await box.wake()).problems).toEqual([expect.stringMatching(/retention: expected an age/)]);
  box.write(`${box.home}/config.json`, { retention: '30d' });
  await box.wake();
  expect((await box.runs.list()).map((run) => run.id)).toEqual([id]);
});
