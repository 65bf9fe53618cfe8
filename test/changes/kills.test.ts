// Kills the process while it is at work on the files. `npm run torture` does it many more times.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { localMemory } from '../../src/memory/location.ts';
import { openStore } from '../../src/memory/open.ts';
import { startTime } from '../../src/process/identity.ts';
import { inStore, LINUX, processesOf, watcherOf } from '../faults/support.ts';
import { LIBRARY } from '../support/sandbox.ts';
import { chain, expectStatus, project, tracked } from './support.ts';

const KILLS = Math.max(2, Math.ceil(Number(process.env.TORTURE_KILLS ?? 0) / 10));
/** How far through the command to kill it. With null, that is as soon as the first file has changed. */
const MOMENTS = fc
  .sample(fc.integer({ min: 20, max: 100 }), { seed: 16, numRuns: KILLS })
  .map((percent, at) => (at % 2 === 0 ? null : percent / 100));
const FILES = 300;
const EDIT = 'for f in d/*; do echo node >> $f; done';

function crowded() {
  const box = project(`mkdir d; for n in $(seq ${FILES}); do echo $n > d/$n; done; echo 1 > mine`);
  box.sh('echo 2 >> mine; git add mine; echo 3 >> mine; echo loose > loose');
  const mine = () =>
    box.sh('cat mine loose; git diff --cached; git log --format=%s; git fsck --no-dangling; ls .git/*.lock || true');
  const before = mine();
  return {
    ...box,
    /** How many files have the node's line once. None may be torn or have it twice, and the user's work is as it was. */
    edited() {
      expect(mine()).toBe(before);
      const texts = fs.readdirSync(`${box.dir}/d`).map((name) => box.read(`d/${name}`).replace(`${name}\n`, ''));
      expect([texts.length, texts.filter((text) => text !== '' && text !== 'node\n')]).toEqual([FILES, []]);
      return texts.filter(Boolean).length;
    },
    async kill(moment, usualMs, ...args) {
      const child = box.spawn(...args);
      const watcher = fs.watch(`${box.dir}/d`, () => moment === null && child.kill('SIGKILL'));
      if (moment !== null) void sleep(moment * usualMs).then(() => child.kill('SIGKILL'));
      await child.done;
      watcher.close();
    },
    async timed(...args) {
      const started = Date.now();
      await box.json(0, ...args);
      return Date.now() - started;
    },
  };
}

test('after a kill during a checkpoint or a merge, the merge has happened once or not at all', async () => {
  const box = crowded();
  const file = box.save(chain({ id: 'first', bash: 'true' }, { id: 'own', worktree: true, bash: EDIT }));
  const usualMs = await box.timed('run', file);
  for (const moment of MOMENTS) {
    const earlier = await box.runs.undo('last').then(() => box.runs.record('last'));
    expect(box.edited()).toBe(0);
    await box.kill(moment, usualMs, 'run', file);
    const run = await box.runs.record('last');
    if (run.id === earlier.id) continue;
    expect(box.edited()).toBe(run.nodes[1].status === 'succeeded' ? FILES : 0);
    if (run.status !== 'succeeded') expectStatus(await box.resume(run), 'succeeded');
    expect([box.edited(), box.worktrees(), box.exists('.tramline-incoming')]).toEqual([FILES, 0, false]);
  }
}, 3_000_000);

test('a restore or an apply that was killed is finished by the next', async () => {
  const box = crowded();
  const apart = await box.run([{ id: 'edit', bash: EDIT }], { worktree: true });
  const usualMs = await box.timed('apply', apart.id);
  for (const moment of MOMENTS) {
    box.sh('git checkout -q d');
    await box.kill(moment, usualMs, 'apply', apart.id);
    box.edited();
    await box.runs.apply(apart.id);
    expect(box.edited()).toBe(FILES);

    box.sh('git checkout -q d');
    const inPlace = await box.run(tracked({ id: 'edit', bash: `${EDIT}; git commit -qm edit d` }));
    await box.kill(moment, usualMs, 'undo', inPlace.id);
    await box.runs.undo(inPlace.id);
    expect([box.edited(), box.sh('git status --short')]).toEqual([0, 'MM mine\n?? loose\n']);
  }
}, 3_000_000);

test("what the user does between a kill and the next look at the run is not the node's", async () => {
  const box = project();
  const bash = 'test -e $OUT/ok || { echo mess > a.txt; touch litter $OUT/ok; sleep 60; }';
  const child = box.spawn('run', box.save(tracked({ id: 'slow', bash })));
  await vi.waitFor(() => expect(box.exists('../ok')).toBe(true), 30_000);
  child.kill('SIGKILL');
  const [id] = fs.readdirSync(`${box.home}/runs`);
  await vi.waitFor(() => expect(box.read(`${box.home}/runs/${id}/died`)).toBe(''), 30_000);
  await sleep(20);
  box.write('mine', 'mine');
  expectStatus(await box.resume({ id }, { restore: true }), 'succeeded');
  expect(box.sh('git status --short')).toBe('?? mine\n');
});

test.runIf(LINUX)('a resume that overtakes the watcher keeps what the user did', async () => {
  const box = project();
  // The resume waits for the process that ignores TERM, which gives the watcher time to go on.
  const bash = `test -e $OUT/ok && exit; set -m; (trap '' TERM; touch litter; echo $$ > $OUT/ok; sleep 60) & sleep 60`;
  const child = box.spawn('run', box.save(tracked({ id: 'slow', bash })));
  await vi.waitFor(() => expect(box.read('../ok')).toMatch(/\n$/), 30_000);
  const [id] = fs.readdirSync(`${box.home}/runs`);
  const watcher = watcherOf(child);
  child.kill('SIGKILL');
  const deadline = Date.now() + 30_000;
  while (fs.statSync(`${box.home}/runs/${id}/died`).size > 0 && Date.now() < deadline);
  process.kill(watcher, 'SIGSTOP');
  await child.done;
  await sleep(20);
  box.write('mine', 'mine');
  const resumed = box.resume({ id }, { restore: true });
  await vi
    .waitFor(() => expect(processesOf(box)).not.toContain(Number(box.read('../ok'))), 30_000)
    .finally(() => process.kill(watcher, 'SIGCONT'));
  expectStatus(await resumed, 'succeeded');
  expect(box.sh('git status --short')).toBe('?? mine\n');
});

test.runIf(LINUX)("the end of a process that once had a run is not the run's death", async () => {
  const box = project();
  const bash = 'test -e $OUT/ok || { touch litter $OUT/ok; sleep 60; }';
  const file = box.save(
    tracked({ id: 'first', bash: 'true' }, { id: 'nap', wait: { event: 'go' } }, { id: 'slow', bash }),
  );
  const program = `const { runs } = require(${JSON.stringify(LIBRARY)}).openTramline();
    runs.start(process.argv[1]).then((run) => run.settled()).then(() => console.log('paused'));
    process.stdin.resume();`;
  const earlier = spawn(process.execPath, ['-e', program, file], { cwd: box.dir, env: box.env });
  onTestFinished(() => void earlier.kill('SIGKILL'));
  await once(earlier.stdout, 'data');
  const [id] = fs.readdirSync(`${box.home}/runs`);

  const child = box.spawn('signal', id, 'go');
  await vi.waitFor(() => expect(box.exists('../ok')).toBe(true), 30_000);
  const killed = watcherOf(child);
  child.kill('SIGKILL');
  await vi.waitFor(() => expect(startTime(killed)).toBeUndefined(), 30_000);
  await sleep(20);
  box.write('mine', 'mine');
  await sleep(20);
  const watcher = watcherOf(earlier);
  earlier.stdin.end();
  await vi.waitFor(() => expect(startTime(watcher)).toBeUndefined(), 30_000);
  expectStatus(await box.resume({ id }, { restore: true }), 'succeeded');
  expect(box.sh('git status --short')).toBe('?? mine\n');
});

test('a kill between a merge and the writeback of its node does not merge the work twice', async () => {
  const box = project();
  const { db } = openStore(localMemory({ project: box.dir, home: box.home, env: box.env }));
  db.exec('BEGIN IMMEDIATE');
  const own = { id: 'own', worktree: true, bash: 'echo own >> a.txt', memory: { writeback: { content: 'Learned.' } } };
  const child = box.spawn('run', box.save([own]));
  // The writeback waits for the memory's lock, so the merge's checkpoint is the last that is committed.
  const types = () => inStore(box.home, (store) => [...store.journal(store.get(1)).events()].map(({ type }) => type));
  await vi.waitFor(() => expect(types().join()).toContain('merge.started,checkpoint.taken'), 30_000);
  child.kill('SIGKILL');
  await child.done;
  db.exec('ROLLBACK');
  expectStatus(await box.resume({ id: 'last' }), 'succeeded');
  expect(box.read('a.txt')).toBe('one\nown\n');
  await box.runs.undo('last');
  expect(box.read('a.txt')).toBe('one\n');
});
