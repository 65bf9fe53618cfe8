// Recovery must tell a dead owner from a live one, and its own processes from strangers.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ownIdentity, startTime } from '../../src/process/identity.ts';
import { sandbox } from '../support/sandbox.ts';
import { eventually, inStore, LINUX, linesOf, open, processesOf, settle, untilExists, watcherOf } from './support.ts';

const OWN_GROUPS = `(timeout 120 sleep 120 &); timeout 120 sh -c "trap '' TERM; sleep 120" & `;

async function running(prelude = '') {
  const box = sandbox();
  const engine = box.spawn(
    'run',
    box.save([{ id: 'work', bash: `${prelude}echo began >> ledger; ${untilExists('go')}` }]),
  );
  await eventually(() => linesOf(box, 'ledger')).toHaveLength(1);
  const run = inStore(box.home, (store) => store.get(1));
  const kill = () => engine.kill('SIGKILL') && engine.done;
  return { box, engine, run, kill, runs: open(box).runs };
}

test('a suspended owner keeps its run, and hears of a cancel when it goes on', async () => {
  const { box, engine, run, runs } = await running();
  engine.kill('SIGSTOP');
  expect(await runs.reconcile()).toEqual([]);
  await expect(runs.resume(run.id)).rejects.toThrow('is running');
  const cancelled = runs.cancel(run.id);
  await eventually(() => inStore(box.home, (store) => store.leaseState(run))).toEqual({ epoch: run.epoch, mail: 1 });
  expect((await runs.record(run.id)).status).toBe('running');
  engine.kill('SIGCONT');
  await cancelled;
  expect((await runs.record(run.id)).status).toBe('cancelled');
  expect((await engine.done).code).toBe(1);
});

test('a stranger with the id of the dead owner, or of one of its processes, is neither believed nor killed', async () => {
  const { box, run, runs, kill } = await running();
  await kill();
  const stranger = spawn('sleep', ['120'], { detached: true, stdio: 'ignore' });
  onTestFinished(() => stranger.kill('SIGKILL'));
  inStore(box.home, (store) => {
    store.setLease(run, { ...run.owner, pid: stranger.pid }, run.epoch);
    appendFileSync(join(store.folder(run.id), 'groups'), `${stranger.pid} an-earlier-time ${ownIdentity().boot}\n`);
  });
  expect(await runs.record(run.id)).toMatchObject({ status: 'failed', error: expect.stringContaining('interrupted') });
  expect(startTime(stranger.pid)).toBeDefined();
});

test('an owner from before a restart is dead, even if a process has its id and start time', async () => {
  const { box, run, runs, kill } = await running();
  await kill();
  const twin = { ...ownIdentity(), pid: process.ppid, started: startTime(process.ppid), boot: 'an-earlier-boot' };
  inStore(box.home, (store) => store.setLease(run, twin, run.epoch));
  expect(await runs.reconcile()).toEqual([run.id]);
});

test('an owner whose lease has been taken records nothing more, and ends its processes', async () => {
  const { box, engine, run } = await running();
  const lastSeq = () => inStore(box.home, (store) => store.journal(run).lastSeq());
  const before = lastSeq();
  inStore(box.home, (store) => store.setLease(run, ownIdentity(), run.epoch + 1));
  expect(await engine.done).toMatchObject({ code: 1, stderr: expect.stringContaining('taken over') });
  expect(lastSeq()).toBe(before);
  expect(processesOf(box)).toEqual([]);
});

test("a dead engine's processes end with no further command, even those that ignore TERM", async () => {
  const { box, kill } = await running("trap '' TERM; sleep 120 & ");
  await kill();
  await eventually(() => processesOf(box)).toEqual([]);
});

test.runIf(LINUX)('so do those that made groups of their own, whether or not their parents are left', async () => {
  const { box, kill } = await running(`${OWN_GROUPS}setsid sleep 120 & sleep 0.1; `);
  await kill();
  await eventually(() => processesOf(box)).toEqual([]);
});

test.runIf(LINUX)('a watcher that takes the place of a killed one also ends what began before it', async () => {
  const box = sandbox();
  const engine = box.spawn(
    'run',
    box.save([
      { id: 'early', bash: 'echo early >> ledger; sleep 120' },
      { id: 'held', bash: `echo held >> ledger; ${untilExists('go')}` },
      { id: 'late', depends_on: ['held'], bash: 'echo late >> ledger; sleep 120' },
    ]),
  );
  await eventually(() => linesOf(box, 'ledger')).toHaveLength(2);
  const watcher = watcherOf(engine);
  process.kill(watcher, 'SIGKILL');
  await eventually(() => startTime(watcher)).toBeUndefined();
  box.write('go', '');
  await eventually(() => linesOf(box, 'ledger')).toHaveLength(3);
  engine.kill('SIGKILL');
  await eventually(() => processesOf(box)).toEqual([]);
});

test.runIf(LINUX)('if the watcher dies too, the next command ends them before anything runs again', async () => {
  const { box, engine, run, runs, kill } = await running(`[ -e go ] || { ${OWN_GROUPS}sleep 120 & }; `);
  process.kill(watcherOf(engine), 'SIGKILL');
  await kill();
  expect(processesOf(box)).not.toEqual([]);
  expect((await runs.record(run.id)).status).toBe('failed');
  expect(processesOf(box)).toEqual([]);
  box.write('go', '');
  expect((await settle(runs, runs.resume(run.id))).status).toBe('succeeded');
});
