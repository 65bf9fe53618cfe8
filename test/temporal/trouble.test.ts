import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cluster, eventually } from './cluster.ts';
import { freePort } from './server.mjs';

const HELLO = [{ id: 'hello', bash: 'echo hello' }];
const saying = (text) => ({ code: expect.toBeOneOf([1, 2]), stderr: expect.stringContaining(text) });

test('what is missing is named, and nothing is started', async () => {
  const box = cluster();
  const file = box.save(HELLO);
  const nowhere = `127.0.0.1:${await freePort()}`;
  for (const name of ['left', 'right']) box.save({ name, nodes: [{ id: 'think', prompt: 'word '.repeat(1_800_000) }] });
  const huge = box.save({ name: 'huge', nodes: ['left', 'right'].map((id) => ({ id, workflow: id })) });
  const install = 'npm install @temporalio/activity@1.28.0 @temporalio/client@1.28.0 @temporalio/worker@1.28.0';
  for (const command of [['run', file], ['worker']]) {
    expect(await box.cli(...command, '--temporal', nowhere)).toMatchObject(saying(`${nowhere} cannot be reached`));
    expect(await box.cli(...command, '--shared', 'lost')).toMatchObject(saying('lost does not exist'));
    expect(await box.cli(...command, '--namespace', 'other')).toMatchObject(saying('no namespace "other"'));
    expect(await box.withEnv({ NODE_PATH: undefined }, () => box.cli(...command))).toMatchObject(saying(install));
  }
  expect(await box.cli('worker', '--heartbeat', 'often')).toMatchObject(saying('--heartbeat takes a duration'));
  expect(await box.cli('run', huge)).toMatchObject(saying('too large for Temporal'));
  expect(await box.json(0, 'status')).toEqual([]);
});

test('a run on a queue with no worker says so, and starts when one comes', async () => {
  const box = cluster();
  // Its definition is more than Temporal takes in a payload.
  const run = box.spawn('run', box.save([{ id: 'hello', bash: `echo hello # ${'x'.repeat(2_500_000)}` }]), '--json');
  await eventually(() => expect(run.seen.stderr).toMatch(/No worker .* is serving the queue .* tramline worker/));
  expect(await box.json(0, 'status')).toMatchObject([{ status: 'running' }]);
  await box.worker('a');
  expect(JSON.parse((await run.done).stdout)).toMatchObject({ status: 'succeeded', output: 'hello' });
});

test('a worker with another shared directory says so, and the run waits for a right one', async () => {
  const box = cluster();
  mkdirSync(`${box.root}/wrong`);
  const wrong = await box.worker('a', { args: ['--shared', `${box.root}/wrong`] });
  const run = box.spawn('run', box.save(HELLO), '--json');
  await eventually(() => expect(run.seen.stderr).toContain('wrong does not hold the run'));
  wrong.kill('SIGTERM');
  await wrong.done;
  await box.worker('b');
  expect(JSON.parse((await run.done).stdout)).toMatchObject({ status: 'succeeded', output: 'hello' });
});

test('a run whose workflow is terminated in Temporal is interrupted, and resumes', async () => {
  const box = cluster();
  await box.worker('a');
  const { id } = await box.run(3, [
    { id: 'first', bash: 'echo first >> "$TRAIL"' },
    { id: 'ask', depends_on: ['first'], approval: 'Go?' },
  ]);
  await box.temporal('workflow', 'terminate', '--workflow-id', `tramline-${id}-0`);
  await eventually(async () => expect((await box.json(0, 'status', id)).error).toContain('interrupted'));
  expect((await box.json(0, 'status', id)).interruption).toBe('terminated');
  await box.json(3, 'resume', id);
  await box.json(0, 'approve', id);
  expect(box.trail()).toEqual(['first']);
});

test('a child that is terminated does not repeat an irreversible node unasked', async () => {
  const box = cluster();
  await box.worker('a');
  const send = 'echo sent >> "$TRAIL"; test -e "$TRAIL.go" || sleep 600';
  box.save({ name: 'child', nodes: [{ id: 'send', irreversible: true, bash: send }] });
  const { id } = await box.run(3, [
    { id: 'ask', approval: 'Go?' },
    { id: 'call', depends_on: ['ask'], workflow: 'child' },
  ]);
  const approved = box.json(1, 'approve', id);
  await eventually(() => expect(box.trail()).toEqual(['sent']));
  const [{ scope }] = (await box.json(0, 'status', id)).nodes[1].children;
  await box.temporal('workflow', 'terminate', '--workflow-id', `tramline-${id}-0/${scope}`);
  expect((await approved).error).toContain('It was lost');
  box.write(`${box.env.TRAIL}.go`, '');
  expect((await box.json(1, 'resume', id)).error).toContain('--rerun');
  expect(box.trail()).toEqual(['sent']);
  await box.json(0, 'resume', id, '--rerun', 'send');
  expect(box.trail()).toEqual(['sent', 'sent']);
});
