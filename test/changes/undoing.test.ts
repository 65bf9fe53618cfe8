import { expect, test } from 'vitest';
import { fakeEndpoint } from '../agents/fakes.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';
import { expectStatus, project, shell, tracked } from './support.ts';

const OK = 'test -e $OUT/ok';
const adds = (id, rest = 'true') => ({ id, bash: `echo ${id} >> a.txt; ${rest}` });
const flow = (...steps) => ({ ...linearFlow('main', steps), checkpoints: true });
const BAD = `echo bad >> a.txt; ${OK} || { touch litter; git add -A; git commit -qm mess; false; }`;

test.each([
  ['a graph', tracked(adds('good'), { id: 'bad', bash: BAD })],
  ['a flow', flow(shell('good', 'echo good >> a.txt'), shell('bad', BAD))],
  ['a child', tracked({ id: 'call', workflow: 'kid' })],
  ['a group', tracked({ id: 'call', include: 'kid' })],
])('in %s, a restore takes back every try of what did not finish', async (_, workflow) => {
  const box = project();
  box.save({ name: 'kid', nodes: tracked(adds('good'), { id: 'bad', bash: BAD }).nodes });
  const run = await box.resume(await box.run(workflow));
  box.sh('echo mine > mine; touch ../ok');
  const { notices } = expectStatus(await box.resume(run, { restore: true }), 'succeeded');
  expect(box.sh('cat a.txt mine; ls; git log --format=%s')).toBe('one\ngood\nbad\nmine\na.txt\nmine\nfirst\n');
  expect(await box.listed(run)).toEqual(['modified a.txt']);
  await box.runs.undo(run.id);
  expect(box.sh('git status --short')).toBe('?? mine\n');
  box.sh(/git restore .*/.exec(notices.join('\n'))[0]);
  expect([box.read('a.txt'), box.exists('litter')]).toEqual(['one\ngood\nbad\nbad\n', true]);
});

test.each([
  ['a graph', tracked(adds('x'), adds('y'), adds('z'))],
  ['a flow', flow(...['x', 'y', 'z'].map((id) => shell(id, `echo ${id} >> a.txt`)))],
])('in %s, --from goes back to before the first time that its node was run', async (_, workflow) => {
  const box = project();
  const run = await box.resume(await box.run(workflow), { from: 'y' });
  for (let times = 0; times < 2; times++) await box.resume(run, { from: 'y', restore: true });
  expect(box.read('a.txt')).toBe('one\nx\ny\nz\n');
});

test("a restore refuses to lose the user's edit, or the work of a node that keeps its result", async () => {
  const box = project();
  const run = await box.run(tracked(adds('bad', 'touch b; false')));
  box.sh('echo mine >> a.txt');
  const files = box.files();
  await expect(box.resume(run, { restore: true })).rejects.toThrow(/changed these files too: a\.txt\./);
  await expect(box.runs.undo(run.id)).rejects.toMatchObject({ exitCode: 2 });
  expect([box.files(), (await box.runs.record(run.id)).seq]).toEqual([files, run.seq]);

  const side = { id: 'side', depends_on: ['x'], bash: 'touch side' };
  const both = await box.run({
    ...tracked(),
    nodes: [
      ...tracked(adds('x'), adds('y'), adds('z')).nodes,
      { ...side, bash: 'until grep -q z a.txt; do sleep 0.01; done; touch side' },
    ],
  });
  await expect(box.resume(both, { from: 'y', restore: true })).rejects.toThrow('would also undo "side"');
});

test('a restore changes nothing if the resume itself is refused', async () => {
  const box = project();
  const run = await box.approve(
    await box.run(tracked({ id: 'g', approval: 'Go?' }, { ...adds('ship', 'false'), irreversible: true })),
  );
  await expect(box.resume(run, { restore: true })).rejects.toThrow('--rerun');
  await box.resume(run, { restore: true, assumeDone: ['ship'] });
  expect(box.read('a.txt')).toBe('one\nship\n');
});

test("a loop's finished rounds stay", async () => {
  const box = project();
  const nodes = [{ id: 'm', bash: `echo x >> a.txt; test $(wc -l < a.txt) = 2 || ${OK}` }];
  const run = await box.run(
    tracked({ id: 'g', loop_group: { nodes, until_bash: 'test $(wc -l < a.txt) -ge 3', max_iterations: 5 } }),
  );
  box.sh('touch ../ok');
  expectStatus(await box.resume(run, { restore: true }), 'succeeded');
  expect(box.read('a.txt')).toBe('one\nx\nx\n');
});

test('a fork has the files and outputs from before its node, pays for none of them, and leaves the first run alone', async () => {
  const box = project();
  box.sh('echo mine > mine');
  const workflow = (word) => ({
    ...tracked({ id: 'plan', prompt: 'Plan' }, adds('base'), {
      id: 'try',
      bash: `echo ${word} "$TRAMLINE_NODE_plan_OUTPUT" $TRAMLINE_INPUTS_n >> a.txt; cat a.txt mine`,
    }),
    inputs: { n: { type: 'integer' } },
  });
  const first = await box.run(workflow('first'), { answers: { plan: 'P' }, inputs: { n: 1 } });
  box.save(workflow('second'));
  const fork = await box.fork(first, { from: 'try', inputs: { n: '2' }, answers: {} });
  expect(fork).toMatchObject({ output: 'one\nbase\nsecond P 2\nmine', forkedFrom: { run: first.id, node: 'try' } });
  expect(await box.runs.record(first.id)).toEqual({ ...first, notices: undefined });
  expect((await box.runs.diff(first.id, fork.id)).files.patch).toContain('-first P 1\n+second P 2');
  await box.runs.undo(first.id);
  await box.runs.prune({ run: first.id });
  box.sh('git gc -q --prune=now');
  await box.runs.apply(fork.id);
  expect(box.read('a.txt')).toBe('one\nbase\nsecond P 2\n');
});

test.each([
  ['a graph', tracked({ id: 'g', approval: 'Go?' }, adds('work'), { ...adds('ship'), irreversible: true })],
  [
    'a flow',
    flow({ id: 'g', type: 'gate', config: { message: 'Go?' } }, shell('work', 'true'), {
      ...shell('ship', 'true'),
      irreversible: true,
    }),
  ],
])('in %s, a fork asks again before an irreversible node', async (_, workflow) => {
  const box = project();
  const paused = await box.run(workflow);
  expectStatus(await box.fork(paused, { from: 'g' }), 'paused');
  const first = expectStatus(await box.approve(paused), 'succeeded');
  await expect(box.fork(first, { from: 'work' })).rejects.toThrow('--rerun');
  expect(box.worktrees()).toBe(1);
  const fork = expectStatus(await box.fork(first, { from: 'work', rerun: ['ship'] }), 'paused');
  expect(nodeOf(expectStatus(await box.approve(fork), 'succeeded'), 'ship').status).toBe('succeeded');
  expectStatus(await box.fork(first, { from: 'work', assumeDone: ['ship'] }), 'succeeded');
});

test('a fork takes its turns from the provider and the model that it is given', async () => {
  const box = project();
  const [usual, other] = [await fakeEndpoint([{ text: 'usual' }]), await fakeEndpoint([{ text: 'other' }])];
  box.write(`${box.home}/config.json`, {
    ...usual.config,
    providers: { local: usual.provider, other: other.provider },
  });
  const first = await box.run([{ id: 'a', prompt: 'Go' }]);
  const { output } = await box.json(0, 'fork', first.id, '--from', 'a', '--provider', 'other', '--model', 'larger');
  expect([first.output, output]).toEqual(['usual', 'other']);
  expect([usual, other].map(({ requests }) => requests.map(({ model }) => model))).toEqual([['asked'], ['larger']]);
});

test('a fork has the variables that its first run kept, and does not go on without a credential', async () => {
  const box = project();
  const workflow = tracked({ id: 'to', bash: 'echo to $TARGET' }, { id: 'send', bash: 'test -n "$DEPLOY_TOKEN"' });
  const first = await box.open({ TARGET: 'staging', DEPLOY_TOKEN: 'tok-0123456789' }).runs.start(box.save(workflow));
  await first.settled();
  const fork = await box.fork(first, { from: 'to' });
  expect(nodeOf(fork, 'to').output).toBe('to staging');
  expect(nodeOf(fork, 'send').error).toContain('It did not start: it names DEPLOY_TOKEN');
});

test('a signal that was sent to the first run ends no wait of its fork', async () => {
  const box = project();
  const first = await box.run(tracked(adds('a'), { id: 'q', ask: 'Ready?' }, { id: 'w', wait: { event: 'built' } }));
  await (await box.runs.signal(first.id, 'built', { id: 'one' })).settled();
  const fork = await box.fork(first, { from: 'a' });
  expect((await box.approve(fork)).sleeping).toMatchObject([{ node: 'w', event: 'built' }]);
  await (await box.runs.signal(fork.id, 'built', { id: 'one' })).settled();
  expectStatus(await box.runs.record(fork.id), 'succeeded');
  expectStatus(await box.approve(first), 'succeeded');
});
