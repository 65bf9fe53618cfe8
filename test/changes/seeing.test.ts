import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { overlapsAmong } from '../../src/changes/stretches.ts';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';
import { chain, expectStatus, project, shell, tracked } from './support.ts';

const GATE = { id: 'gate', approval: 'Go?' };
const SHIP = { id: 'ship', irreversible: true, bash: 'cat a.txt' };

test("a run's changes are not the user's, from before it or from during a gate", async () => {
  const box = project('seq 20 > a.txt; echo 1 > mine');
  box.sh('echo 2 >> mine; git add mine');
  const first = { id: 'first', bash: 'sed -i 1s/.*/top/ a.txt; git commit -qm top a.txt' };
  const read = { id: 'read', env: { PATCH: '$first.changes' }, bash: 'printf %s "$PATCH"' };
  const paused = await box.run(tracked(first, GATE, { id: 'second', bash: 'echo end >> a.txt; touch b' }, read));
  box.sh('sed -i 10s/.*/user/ a.txt; touch other');
  const run = expectStatus(await box.approve(paused), 'succeeded');
  expect(await box.listed(run)).toEqual(['modified a.txt', 'added b']);
  expect((await box.runs.changes('last')).patch.match(/^\+\w+$/gm)).toEqual(['+top', '+end']);
  expect(`${run.output}\n`).toBe((await box.runs.changes(run.id, { node: 'first' })).patch);
  expect([await box.listed(run, { node: 'read' }), run.checkpoints]).toEqual([[], true]);
});

test('a child, a group and a flow each have their changes, and a failed node too', async () => {
  const box = project();
  box.save(linearFlow('kid', [shell('write', 'echo 1 > kid'), shell('read', 'printf %s {{steps.write.changes}}')]));
  const members = [{ id: 'm', bash: 'echo 1 >> member' }];
  const run = await box.run(
    tracked(
      { id: 'call', workflow: 'kid' },
      { id: 'group', loop_group: { nodes: members, until_bash: 'test $(wc -l < member) = 2', max_iterations: 3 } },
      { id: 'bad', bash: 'rm a.txt; false' },
    ),
  );
  const listed = (node) => box.listed(run, { node });
  expect([await listed('call'), await listed('call[0]/write')]).toEqual([['added kid'], ['added kid']]);
  expect(nodeOf(await box.runs.record(run.id, 'call[0]@1/'), 'read').output.stdout).toContain('+++ b/kid');
  expect([await listed('group'), await listed('bad')]).toEqual([['added member'], ['deleted a.txt']]);
});

test('nodes that overlapped are said to have', async () => {
  const box = project();
  const meet = (id, other) => ({ id, bash: `touch ${id}; until test -e ${other}; do sleep 0.01; done` });
  const nodes = [meet('x', 'y'), meet('y', 'x'), { id: 'gate', depends_on: ['x', 'y'], approval: 'Go?' }];
  const run = await box.run({ name: 'main', checkpoints: true, nodes });
  expect((await box.runs.changes(run.id, { ticket: run.waiting[0].ticket })).overlaps).toEqual(['x', 'y']);
  expect((await box.runs.changes(run.id, { node: 'x' })).overlaps).toEqual(['y']);
  expect((await box.runs.changes(run.id)).overlaps).toEqual(['x', 'y']);
});

test('a long span overlaps each one that changed its tree meanwhile, however many lie between', () => {
  const span = (node, from, to, more) => ({
    node,
    before: { seq: from, id: 'a' },
    after: { seq: to, id: 'b' },
    ...more,
  });
  const idle = Array.from({ length: 100 }, (_, at) => span('idle', at + 1, 0, { after: { seq: at + 2, id: 'a' } }));
  const elsewhere = span('elsewhere', 150, 160, { workspace: 'own' });
  const spans = [span('long', 0, 300), ...idle, elsewhere, span('late', 200, 210), span('next', 300, 310)];
  expect(overlapsAmong(spans).map(({ node }) => node)).toEqual(['long', 'late']);
});

test("an agent turns checkpoints on, and a host agent's turn counts", async () => {
  const box = project();
  const nodes = [{ id: 'ask', prompt: 'Edit' }];
  const run = await box.run(nodes, { drive: 'agent' });
  box.write('a.txt', 'edited\n');
  const [{ ticket }] = (await box.runs.progress(run.id)).steps;
  await (await box.open().runs.submit(run.id, ticket, { status: 'success', output: 'Done' })).settled();
  expect(await box.listed(run, { node: 'ask' })).toEqual(['modified a.txt']);
  for (const workflow of [{ name: 'main', checkpoints: false, nodes }, [{ id: 'a', bash: 'true' }]]) {
    const { id } = await box.run(workflow, { answers: { ask: 'Done' } });
    await expect(box.runs.changes(id)).rejects.toThrow('checkpoints: true');
  }
});

test('a checkpoint that cannot be taken is a warning, and what needs it says why', async () => {
  const box = project();
  const run = expectStatus(await box.run(tracked({ id: 'a', bash: 'echo junk > .git/index' })), 'succeeded');
  expect((await box.events(run, 'node.notice'))[0].message).toMatch(/^No checkpoint.*index/s);
  await expect(box.runs.changes(run.id)).rejects.toThrow(/could not be taken.*index/s);
  await expect(box.runs.undo(run.id)).rejects.toThrow();
});

test('outside a repository a run is as ever, and each command says why it cannot work', async () => {
  const box = inProcess();
  const run = expectStatus(await box.run(tracked({ id: 'a', bash: 'touch made' })), 'succeeded');
  expect(await box.events(run, 'checkpoint.taken')).toEqual([]);
  const { runs } = box.open();
  const from = { from: 'a', restore: true };
  for (const name of ['changes', 'undo', 'apply', 'fork', 'resume'])
    await expect(runs[name](run.id, from)).rejects.toThrow('not in a git repository');
  await expect(box.run([{ id: 'a', worktree: true, bash: 'true' }])).rejects.toThrow('not in a git repository');
});

test('the patch that the command prints is exact, in a project below the top of a repository that also holds the home', async () => {
  const box = project();
  box.sh('mv .git a.txt ..');
  const { id } = await box.run(tracked({ id: 'a', bash: "printf 'caf\\xe9\\r\\n' > latin" }));
  const { patch } = await box.runs.changes(id, { encoding: 'base64' });
  await box.runs.undo(id);
  fs.writeFileSync(`${box.home}/patch`, Buffer.from(patch, 'base64'));
  box.sh(`git apply ${box.home}/patch`, box.root);
  expect(box.files()).toEqual({ latin: '644 caf\xe9\r\n' });
  expect((await box.cli('changes', 'last', '--stat')).stdout).toMatch(/A project\/latin +\+1 -0\n1 file changed/);
});

const flow = (...more) => ({
  ...linearFlow('main', [
    shell('edit', 'echo reviewed > a.txt'),
    { id: 'gate', type: 'gate', config: { message: 'Go?' } },
    ...more,
  ]),
  checkpoints: true,
});
const EDIT = { id: 'edit', bash: 'echo reviewed > a.txt' };

test.each([
  ['a graph', tracked(EDIT, GATE, SHIP)],
  ['a flow', flow({ ...shell('ship', 'cat a.txt'), irreversible: true })],
  ['a child that ships', tracked(EDIT, GATE, { id: 'call', workflow: 'ships' })],
  ['a child that asks', tracked(EDIT, { id: 'call', workflow: 'asks' }, SHIP)],
  ['a child that does both', tracked(EDIT, { id: 'call', workflow: 'both' })],
])("in %s, an approval covers the run's files and not the user's", async (_, workflow) => {
  const box = project();
  box.save({ name: 'ships', nodes: [SHIP] });
  box.save({ name: 'asks', nodes: [GATE] });
  box.save({ name: 'both', nodes: chain(GATE, SHIP) });
  const run = expectStatus(await box.run(workflow), 'paused');
  box.write('a.txt', 'hacked\n');
  const again = expectStatus(await box.approve(run), 'paused');
  const shown = await box.runs.changes(run.id, { ticket: again.waiting[0].ticket });
  expect(shown.patch).toContain('-one\n+hacked');
  expect(shown.sinceLastAsked.patch).toContain('-reviewed\n+hacked');
  expect((await box.events(run, 'gate.outdated'))[0].changed.join()).toContain('a.txt');
  box.write('notes', 'mine');
  expectStatus(await box.approve(run), 'succeeded');
});

test('a node below the gate may change the files, and one beside it may not', async () => {
  const box = project();
  const below = { id: 'below', bash: 'echo more >> a.txt' };
  expectStatus(await box.approve(await box.run(tracked(EDIT, GATE, below, SHIP))), 'succeeded');
  const beside = chain({ id: 'other', depends_on: ['edit'], approval: 'And?' }, { id: 'late', bash: 'touch late' });
  const run = await box.run({ ...tracked(), nodes: [...chain(EDIT, GATE, SHIP), ...beside] });
  await box.approve(run, { node: 'other' });
  expectStatus(await box.approve(run), 'paused');
});

test('comments on lines reach the rework, each with its place and its code', async () => {
  const box = project('seq 3 > a.txt');
  const edit = { id: 'edit', bash: 'sed -i s/2/two/ a.txt; printf %s "$REJECTION_REASON" > $OUT/reason' };
  const run = await box.run(tracked(edit, { id: 'gate', approval: { message: 'Go?', on_reject: { rerun: 'edit' } } }));
  const comments = [
    { path: 'a.txt', line: 2, text: 'Why a word?' },
    { path: 'a.txt', line: 2, side: 'old', text: 'Keep it' },
  ];
  await box.reject(run, { message: 'No.', comments });
  expect(box.read('../reason')).toBe(
    'No.\n\nComments on the changes:\n\na.txt:2\n> two\nWhy a word?\n\na.txt:2 (before the change)\n> 2\nKeep it',
  );
});

test("a credential in a file's name is masked wherever files are listed, for a reader without it too", async () => {
  const box = project();
  const workflow = { ...tracked({ id: 'a', bash: 'echo x > "key-$DEPLOY_TOKEN"' }), worktree: { enabled: true } };
  const run = await box.open({ DEPLOY_TOKEN: 'plum-4471-orchard-8265' }).runs.start(box.save(workflow));
  await run.settled();
  const other = await box.run(tracked({ id: 'a', bash: 'true' }));
  const lists = [
    await box.runs.changes(run.id),
    await box.runs.changes(run.id, { node: 'a', encoding: 'none' }),
    (await box.runs.diff(run.id, other.id)).files,
    await box.runs.apply(run.id),
  ];
  expect(lists.map(({ files }) => files.map(({ path }) => path))).toEqual(Array(4).fill(['key-***']));
  expect((await box.runs.undo(run.id)).files).toEqual(['key-***']);
});

test.for([
  ['in place', {}],
  ['in a worktree that is kept aside', { worktree: { merge: false } }],
])('a credential that a node wrote to a file %s is masked for a reader without it', async ([, where]) => {
  const box = project();
  const workflow = tracked({ id: 'a', bash: 'echo "key=$DEPLOY_TOKEN" > a.txt', ...where });
  const run = await box.open({ DEPLOY_TOKEN: 'plum-4471-orchard-8265' }).runs.start(box.save(workflow));
  await run.settled();
  expect((await box.runs.changes(run.id, { node: 'a' })).patch).toContain('+key=***\n');
});
