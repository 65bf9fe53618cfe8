import { expect, test } from 'vitest';
import { searchLog } from '../../src/server/search-log.ts';
import { inProcess, logs } from '../support/in-process.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';

test('a start or a publication that names a hash is refused once the file or its child has changed', async () => {
  const box = inProcess();
  box.save({ name: 'kid', nodes: [logs('a')] });
  box.save({ name: 'main', status: 'draft', nodes: [{ id: 'call', workflow: 'kid' }] });
  const { workflows, runs } = box.open();
  const { definitionHash, programHash } = await workflows.describe('main');
  box.save({ name: 'kid', nodes: [logs('b')] });
  await expect(workflows.publish('main', { programHash })).rejects.toMatchObject({ kind: 'conflict' });
  await expect(runs.start('main', { programHash })).rejects.toMatchObject({ kind: 'conflict' });
  await workflows.publish('main', { definitionHash });
  await expect(runs.start('main', { definitionHash })).rejects.toMatchObject({ kind: 'conflict' });
  expect(await runs.list()).toEqual([]);
});

test("a ticket tells what became of its gate, and a child's record has only its own gates", async () => {
  const box = inProcess();
  box.save({ name: 'kid', nodes: [{ id: 'ask', approval: 'Go?' }] });
  const run = await box.run([{ id: 'each', workflow: 'kid', fan_out: { items: '["a", "b", "c"]' } }]);
  const [first, second, third] = run.waiting;
  const { runs } = box.open();
  expect((await runs.record(run.id, second.scope)).waiting).toEqual([second]);
  await box.approve(run, { ticket: first.ticket, message: 'fine' });
  expect(await runs.gate(run.id, second.ticket)).toEqual({ state: 'open' });
  await box.reject(run, { ticket: second.ticket });
  expect(await Promise.all([first, second, third].map(({ ticket }) => runs.gate(run.id, ticket)))).toMatchObject([
    { state: 'answered', answer: { approved: true, via: 'api', message: 'fine' } },
    { state: 'answered', answer: { approved: false, message: null } },
    { state: 'withdrawn' },
  ]);
});

test('a node that runs afresh lists only its new children', async () => {
  const box = inProcess();
  box.save({ name: 'kid', nodes: [logs('a')] });
  box.write('items', ['a', 'b', 'c']);
  const each = { id: 'each', depends_on: ['list'], workflow: 'kid', fan_out: { items: '$list.output' } };
  const run = await box.run([{ id: 'list', bash: 'cat items' }, each]);
  box.write('items', ['x', 'y']);
  expect(nodeOf(await box.resume(run, { from: 'list' }), 'each').children).toHaveLength(2);
  const visits = await box.open().runs.visits(run.id, 'each');
  expect(visits.map(({ children }) => children.map(({ item }) => item).join(''))).toEqual(['abc', 'xy']);
});

test("a flow's resumed task list has all its children, and its earlier visit is explained as it ended", async () => {
  const box = inProcess();
  const work = { id: 'work', type: 'shell', config: { command: 'echo x >> n; [ $(wc -l < n) != 2 ]' } };
  box.save(linearFlow('kid', [work]));
  const run = await box.run(
    linearFlow('main', [
      { id: 'list', type: 'create_task_list', config: { source: '[{"id": 1}, {"id": 2}, {"id": 3}]' } },
      { id: 'all', type: 'execute_task_list', config: { workflowId: 'kid' } },
    ]),
  );
  const statuses = ({ children }) => children.map(({ status }) => status);
  const visits = (await box.resume(run)).nodes.filter(({ id }) => id === 'all');
  expect(visits.map(statuses)).toEqual([
    ['succeeded', 'failed'],
    ['succeeded', 'succeeded', 'succeeded'],
  ]);
  const { causes } = await box.open().runs.explain(run.id, { node: 'all', visit: visits[0].visit });
  expect(causes[0].status).toBe('failed');
});

test("a log is searched across its windows' edges, in either case, and never for a secret", async () => {
  const box = inProcess({ DEPLOY_TOKEN: 'hunter2-hunter2-hunter2' });
  const bash = 'yes | head -c 999996; echo "A (Needle)"; echo $DEPLOY_TOKEN; seq 100000';
  const { id } = await box.run([{ id: 'loud', bash }]);
  const search = (text, offset) => searchLog(box.open().runs, id, { node: 'loud', text, offset });
  expect(await search('a (needle')).toEqual({ matches: [{ offset: 960_000, line: 'A (Needle)' }], next: null });
  expect((await search('hunter2')).matches).toEqual([]);
  const first = await search('777');
  const later = await search('777', first.next);
  expect(Number(later.matches[0].line)).toBeGreaterThan(Number(first.matches.at(-1).line));
});
