import { expect, test } from 'vitest';
import { host } from '../mcp/support.ts';
import { serve } from '../server/support.ts';
import { project, tracked } from './support.ts';

test('over HTTP a change is read, commented on, forked, applied, restored, undone and pruned', async () => {
  const box = project();
  const edit = { id: 'edit', bash: 'echo "two$REJECTION_REASON" | head -1 >> a.txt' };
  box.save(tracked(edit, { id: 'gate', approval: { message: 'Go?', on_reject: { rerun: 'edit' } } }));
  const server = await serve(box);
  const id = await server.start('main');
  const [{ ticket }] = (await server.reaches(id, 'paused')).waiting;
  const files = [{ path: 'a.txt', status: 'modified', additions: 1, deletions: 0 }];
  const expected = { files, patch: expect.stringContaining('\n+two\n') };
  for (const query of ['', 'node=edit', `ticket=${encodeURIComponent(ticket)}`])
    expect(await server.get(`/runs/${id}/changes?${query}`)).toEqual(expected);
  await server.get(`/runs/${id}/changes?node=absent`, 404);

  await server.post(`/runs/${id}/reject`, { comments: [{ path: 'a.txt', line: 2, text: 'Why?' }] });
  await server.reaches(id, 'paused');
  expect(box.read('a.txt')).toBe('one\ntwo\ntwoComments on the changes:\n');
  await server.post(`/runs/${id}/undo`, {}, 409);
  await server.post(`/runs/${id}/cancel`);
  await server.post(`/runs/${id}/resume`, { from: 'edit', restore: true });
  await server.reaches(id, 'paused');
  expect(box.read('a.txt').split('\n')).toHaveLength(3);
  await server.post(`/runs/${id}/cancel`);
  expect((await server.post(`/runs/${id}/undo`)).files).toEqual(['a.txt']);

  const fork = await server.post(`/runs/${id}/fork`, { from: 'edit' }, 201);
  await server.reaches(fork.id, 'paused');
  expect((await server.post('/runs/last/apply')).files).toEqual(files);
  await server.post(`/runs/${fork.id}/cancel`);
  expect((await server.post(`/runs/${fork.id}/prune`)).runs).toEqual([fork.id]);
});

test.each(['apply', 'undo'])('over HTTP, %s with a digest acts only on the changes that were read', async (verb) => {
  const box = project();
  const { id, worktree } = await box.run([{ id: 'edit', bash: 'echo two > a.txt' }], { worktree: true });
  const server = await serve(box);
  const read = async () => ({ digest: (await server.get(`/runs/${id}/changes?digest=true&encoding=none`)).digest });
  const seen = await read();
  box.write(`${worktree.path}/late.txt`, 'late\n');
  expect((await server.post(`/runs/${id}/${verb}`, seen, 409)).error).toContain('no longer those that you were shown');
  const both = () => [box.read('a.txt'), box.read(`${worktree.path}/a.txt`)];
  expect(both()).toEqual(['one\n', 'two\n']);
  await server.post(`/runs/${id}/${verb}`, await read());
  expect(both()).toEqual(verb === 'apply' ? ['two\n', 'two\n'] : ['one\n', 'one\n']);
});

test('a host agent reads the changes, and a long patch as a file', async () => {
  const box = project();
  const { id } = await box.run(
    tracked({ id: 'small', bash: 'echo two >> a.txt' }, { id: 'large', bash: 'seq 20000 > big' }),
  );
  const { call } = await host(box);
  expect((await call('ccw_changes', { instanceId: id, node: 'small' })).patch).toContain('+two');
  const { files, patchFile } = await call('ccw_changes', { instanceId: id });
  expect([files.length, box.read(patchFile)]).toEqual([2, (await box.runs.changes(id)).patch]);
});

test('explain advises --restore only for a failure that changed files', async () => {
  const box = project();
  const advice = async (bash) => {
    const { id } = await box.run(tracked({ id: 'bad', bash }));
    return (await box.runs.explain(id)).next.some(({ command }) => command.includes('--restore'));
  };
  expect([await advice('false'), await advice('touch mess; false')]).toEqual([false, true]);
});

test('a workflow test takes no checkpoint and makes no worktree', async () => {
  const box = project();
  const own = { id: 'own', worktree: { merge: false }, prompt: 'Edit' };
  box.save(tracked(own, { id: 'read', prompt: '$own.changes' }, { id: 'keep', apply: 'own' }));
  const cases = [{ name: 'passes', answers: { '*': 'Done' }, expect: { status: 'succeeded' } }];
  const { ok } = await box.open().workflows.test([box.write('main.test.yaml', { workflow: 'main', cases })]);
  expect([ok, box.sh('git for-each-ref --format="%(refname)"')]).toEqual([true, 'refs/heads/main\n']);
});
