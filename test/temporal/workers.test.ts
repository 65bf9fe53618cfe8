import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { nodeOf, statusesOf } from '../support/sandbox.ts';
import { cluster, eventually, QUICK_LOSS } from './cluster.ts';

const note = (id) => `echo "${id} $WORKER" >> "$TRAIL"`;
/** Hangs on the worker named a, and nowhere else. */
const hangOnA = 'if [ "$WORKER" = a ]; then echo half > partial; sleep 600; fi';

function isRunning(pid) {
  try {
    return !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

test('when a worker is killed, another goes on from the last finished node', async () => {
  const box = cluster(QUICK_LOSS);
  box.write('old.txt', 'old');
  box.write('gone.txt', 'gone');
  box.publish();
  const a = await box.worker('a');
  const edit = `git checkout -q -b work; echo one > one; git add one
    git -c user.name=t -c user.email=t@localhost commit -qm mine
    echo new > old.txt; rm gone.txt; echo staged > staged; git add staged; echo loose > loose`;
  const look = 'git branch --show-current; git log -1 --format=%s; git status --porcelain; cat old.txt';
  const retried = box.save([
    { id: 'edit', bash: `${note('edit')}; ${edit}` },
    { id: 'slow', depends_on: ['edit'], bash: `${note('slow')}; ${hangOnA}`, retry: { max_attempts: 1, delay_ms: 1 } },
    { id: 'look', depends_on: ['slow'], bash: `${note('look')}; ${look}` },
  ]);
  const once = box.save({
    name: 'once',
    nodes: [
      { id: 'make', bash: `${note('make')}; echo made > made` },
      { id: 'risky', depends_on: ['make'], bash: `${note('risky')}; ${hangOnA}; cat made` },
    ],
  });
  const runs = Promise.all([box.json(0, 'run', retried), box.json(1, 'run', once)]);
  await eventually(() => expect(box.trail()).toEqual(expect.arrayContaining(['slow a', 'risky a'])));
  a.kill('SIGKILL');
  await box.worker('b');
  const [finished, failed] = await runs;

  expect(nodeOf(finished, 'slow').attempts).toBe(2);
  expect(nodeOf(finished, 'look').output).toBe('work\nmine\n D gone.txt\n M old.txt\nA  staged\n?? loose\nnew');
  // A node that may not be retried is left to a person, as it is on one machine.
  expect(nodeOf(failed, 'risky')).toMatchObject({ status: 'failed', error: expect.stringContaining('was lost') });
  expect(box.trail()).not.toContain('risky b');
  expect((await box.json(0, 'resume', failed.id)).output).toBe('made');
  expect(box.trail().sort()).toEqual(['edit a', 'look b', 'make a', 'risky a', 'risky b', 'slow a', 'slow b']);
});

test('an approval outlives every worker', async () => {
  const box = cluster(QUICK_LOSS);
  const a = await box.worker('a');
  const { id } = await box.run(3, [
    { id: 'draft', bash: `${note('draft')}; echo text > draft` },
    { id: 'ask', depends_on: ['draft'], approval: 'Send it?' },
    { id: 'send', depends_on: ['ask'], bash: `${note('send')}; cat draft` },
  ]);
  a.kill('SIGKILL');
  await a.done;
  const elsewhere = (...args) => box.withEnv({ TRAMLINE_HOME: `${box.root}/other home` }, () => box.json(...args));
  expect(await elsewhere(0, 'status')).toMatchObject([{ id, status: 'paused' }]);

  await box.worker('b');
  expect(await elsewhere(0, 'approve', id)).toMatchObject({ status: 'succeeded', output: 'text' });
  expect(box.trail()).toEqual(['draft a', 'send b']);
  expect((await box.cli('approve', id)).stderr).toContain('has ended as succeeded');
});

test('a cancel ends a running process, in a child too', async () => {
  const box = cluster();
  await box.worker('a');
  const wait = 'sleep 600 & echo $! >> "$TRAIL"; wait';
  box.save({ name: 'child', nodes: [{ id: 'wait', bash: wait }] });
  const nodes = [
    { id: 'own', bash: wait },
    { id: 'call', workflow: 'child' },
  ];
  const { id } = await box.run(0, nodes, '--detach');
  await eventually(() => expect(box.trail()).toHaveLength(2));
  expect(box.trail().map(isRunning)).toEqual([true, true]);
  const record = await box.json(0, 'cancel', id, '--message', 'Enough.');
  expect(record).toMatchObject({ status: 'cancelled', error: 'Enough.' });
  expect(statusesOf(record)).toEqual({ own: 'cancelled', call: 'cancelled' });
  expect(box.trail().map(isRunning)).toEqual([false, false]);
});

test('a draining worker finishes its node, and the run moves on', async () => {
  const box = cluster();
  const a = await box.worker('a');
  const run = box.run(0, [
    { id: 'one', bash: `${note('one')}; until [ -e "$TRAIL.go" ]; do sleep 0.1; done; echo kept > file` },
    { id: 'two', depends_on: ['one'], bash: `${note('two')}; cat file` },
  ]);
  await eventually(() => expect(box.trail()).toEqual(['one a']));
  await box.worker('b');
  a.kill('SIGTERM');
  await eventually(() => expect(a.seen.stderr).toContain('Draining'));
  box.write(`${box.env.TRAIL}.go`, '');
  expect((await run).output).toBe('kept');
  expect(box.trail()).toEqual(['one a', 'two b']);
  expect((await a.done).code).toBe(0);
});
