import { expect, test } from 'vitest';
import { linearFlow, nodeOf } from '../support/sandbox.ts';
import { chain, expectStatus, project, shell, tracked } from './support.ts';

const OK = 'test -e $OUT/ok';
const IGNORES = "seq 9 > a.txt; printf '.env\\ndeps\\n' > .gitignore; echo key > .env";
const kid = (...nodes) => ({ name: 'kid', nodes: chain(...nodes) });
const each = (items, more = {}) => ({ id: 'each', workflow: 'kid', worktree: true, fan_out: { items }, ...more });

test("a worktree's setup is a visible part of the run, runs until it has succeeded once, and is nobody's change", async () => {
  const box = project(IGNORES);
  box.write('.tramline/config.json', {
    worktree: { copy: ['.env'], setup: `echo s >> $OUT/log; ${OK} && cp .env deps && touch lock` },
  });
  const flow = {
    ...linearFlow('main', [{ id: 'g', type: 'gate', config: { message: 'Go?' } }, shell('use', 'cat deps')]),
    worktree: true,
  };
  const failed = expectStatus(await box.run(flow), 'failed');
  expect([failed.error, failed.nodes.map(({ id }) => id)]).toEqual([
    expect.stringMatching(/setup failed/),
    ['worktree.setup'],
  ]);
  expect((await box.runs.explain(failed.id)).causes.map(({ node }) => node)).toContain('worktree.setup');
  box.sh('touch ../ok');
  const run = expectStatus(await box.approve(await box.resume(failed)), 'succeeded');
  expect([nodeOf(run, 'use').output.stdout.trim(), box.read('../log'), await box.listed(run)]).toEqual([
    'key',
    's\ns\n',
    [],
  ]);
  expect((await box.runs.prune({ run: run.id })).runs).toEqual([run.id]);
});

test('apply merges or changes nothing, and prune counts only applied work as safe', async () => {
  const box = project(IGNORES);
  const other = await box.run([{ id: 'a', bash: 'true' }]);
  const run = await box.run([{ id: 'a', bash: 'sed -i s/9/nine/ a.txt; touch new' }], { worktree: true });
  const prune = () => box.runs.prune({ run: run.id });
  box.sh('sed -i s/9/mine/ a.txt');
  await expect(box.runs.apply(run.id)).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining('a.txt'),
  });
  expect([box.exists('new'), (await prune()).kept]).toEqual([
    false,
    [{ run: run.id, why: expect.stringContaining('uncommitted') }],
  ]);
  box.sh('sed -i "s/mine/9/; s/1/one/" a.txt');
  await box.runs.apply(run.id);
  box.sh('sed -i s/nine/ten/ a.txt', run.worktree.path);
  expect((await prune()).runs).toEqual([]);
  await box.runs.apply(run.id);
  expect(box.sh('head -1 a.txt; tail -1 a.txt; git status --short')).toBe('one\nten\n M a.txt\n?? new\n');
  expect(await prune()).toEqual({ runs: [run.id], worktrees: [run.worktree.path], kept: [] });
  expect([box.sh('git for-each-ref --format="%(refname)"'), (await box.runs.record('last')).id]).toEqual([
    'refs/heads/main\n',
    other.id,
  ]);
});

test("a node's worktree has the files of that moment, and each attempt starts clean", async () => {
  const box = project(IGNORES);
  box.sh('echo mine > mine');
  const bash = 'echo try >> mine; cat mine deps; test -e $OUT/tried || { touch $OUT/tried litter; false; }';
  const retry = { max_attempts: 1, delay_ms: 1, on_error: 'all' };
  const nodes = chain({ id: 'first', bash: 'echo first >> mine' }, { id: 'own', worktree: true, retry, bash });
  const run = await box.run({ name: 'main', worktree: { copy: ['.env'], setup: 'cp .env deps' }, nodes });
  expect([run.output, box.read('mine'), box.exists('litter'), box.exists('deps')]).toEqual([
    'mine\nfirst\ntry\nkey',
    'mine\nfirst\ntry\n',
    false,
    false,
  ]);
  expect([await box.listed(run, { node: 'own' }), box.worktrees()]).toEqual([['modified mine'], 0]);
  await box.runs.undo(run.id);
  expect(box.read('mine')).toBe('mine\n');
});

test('a conflict spoils nothing, keeps the changes, and is tried again by a resume without running the children', async () => {
  const box = project(IGNORES);
  box.save(
    kid(
      { id: 'g', approval: 'Go?' },
      { id: 'k', bash: 'echo k >> $OUT/log; sed -i "$ARGUMENTS"s/.*/kid/ a.txt; touch f$ARGUMENTS' },
    ),
  );
  const paused = await box.run([each(['1', '9'])]);
  box.sh('sed -i 9s/.*/mine/ a.txt');
  for (const { node } of paused.waiting) await box.approve(paused, { node });
  const run = await box.runs.record(paused.id);
  expect([run.error, box.exists('f1'), box.worktrees()]).toEqual([
    expect.stringMatching(/item 1 conflict.* a\.txt/),
    false,
    0,
  ]);
  expect(await box.listed(run, { node: 'each[1]' })).toEqual(['modified a.txt', 'added f9']);
  box.sh('git checkout -q a.txt');
  expectStatus(await box.resume(run), 'succeeded');
  expect(box.sh('grep -c kid a.txt; cat ../log; ls f?')).toBe('2\nk\nk\nf1\nf9\n');
});

test("a fan-out's changes are merged in the order of its items, though the last ended first", async () => {
  const box = project();
  box.save(kid({ id: 'g', approval: 'Go?' }, { id: 'k', bash: 'echo "$ARGUMENTS" > a.txt' }));
  const paused = await box.run([each(['first', 'second'])]);
  for (const item of [1, 0]) await box.approve(paused, { node: `each[${item}]/g` });
  expect((await box.runs.record(paused.id)).error).toMatch(/item 1 conflict.* a\.txt/);
});

test('a resumed child, loop or group has what it had finished, and not what it had spoiled', async () => {
  const steps = [
    { id: 'good', bash: 'echo good >> a.txt' },
    { id: 'bad', bash: `echo bad >> a.txt; ${OK}` },
  ];
  const rounds = {
    nodes: [{ id: 'm', bash: `if grep -q good a.txt; then ${steps[1].bash}; else ${steps[0].bash}; fi` }],
    until_bash: 'grep -q bad a.txt',
    max_iterations: 3,
  };
  for (const kind of [{ workflow: 'kid' }, { include: 'kid' }, { loop_group: rounds }]) {
    const box = project();
    box.save(kid(...steps));
    const run = expectStatus(await box.run([{ id: 'own', worktree: true, ...kind }]), 'failed');
    expect(box.read('a.txt')).toBe('one\n');
    box.sh('touch ../ok');
    expectStatus(await box.resume(run), 'succeeded');
    expect([box.read('a.txt'), box.worktrees()]).toEqual(['one\ngood\nbad\n', 0]);
  }
});

test("a task list's children each get a worktree, and those that were complete before a failure are merged too", async () => {
  const box = project();
  const steps = [
    { id: 'list', type: 'create_task_list', config: { source: [{ n: 'x' }, { n: 'y' }] } },
    {
      id: 'all',
      type: 'execute_task_list',
      config: { workflowId: 'kid', inputMapping: { n: '{{currentTask.n}}' }, worktree: true },
    },
  ];
  box.save(linearFlow('kid', [shell('k', `touch {{input.n}}; test {{input.n}} = x || ${OK}`)]));
  const run = expectStatus(await box.run(linearFlow('main', steps)), 'failed');
  expect(box.sh('touch ../ok; ls')).toBe('a.txt\n');
  expectStatus(await box.resume(run), 'succeeded');
  expect(box.sh('ls')).toBe('a.txt\nx\ny\n');
});

test('changes that are kept aside are a list of patches, of which apply takes one', async () => {
  const box = project();
  box.save(kid({ id: 'k', bash: 'echo "$ARGUMENTS" > a.txt; test "$ARGUMENTS" != broken' }));
  const tries = each(['poor', 'broken', 'best'], { worktree: { merge: false } });
  tries.fan_out.join = 'all_done';
  const judge = { id: 'judge', env: { ALL: '$each.changes' }, bash: 'printf %s "$ALL"' };
  const keeping = (item) => chain(tries, judge, { id: 'keep', apply: { from: 'each', item } });
  const run = await box.run(keeping(1));
  expect(JSON.parse(nodeOf(run, 'judge').output).map((patch) => patch.split('\n').at(-2))).toEqual([
    '+poor',
    undefined,
    '+best',
  ]);
  expect([run.error, box.read('a.txt')]).toEqual([expect.stringContaining('Item 1 of "each" failed'), 'one\n']);
  for (const [item, kept] of [
    [2, 'best\n'],
    [0, 'poor\n'],
  ]) {
    box.save(keeping(item));
    expectStatus(await box.resume(run, { from: 'keep', restore: true }), 'succeeded');
    expect(box.read('a.txt')).toBe(kept);
  }
  const source = JSON.stringify({ name: 'w', nodes: chain({ id: 'a', bash: 'true' }, { id: 'keep', apply: 'a' }) });
  expect((await box.open().workflows.validateSource(source)).diagnostics[0].message).toContain('merge: false');
});

test("Archon's isolation keeps a child's work on a branch", async () => {
  const box = project();
  box.save(kid({ id: 'k', bash: 'touch committed; git add -A; git commit -qm work; touch loose' }));
  await box.run([{ id: 'call', workflow: 'kid', isolation: 'worktree' }]);
  expect(box.sh('ls; git ls-tree --name-only $(git branch --list "tramline/*")')).toBe(
    'a.txt\na.txt\ncommitted\nloose\n',
  );
});

test('a worktree inside a worktree merges into it, with no commit yet too', async () => {
  const box = project();
  box.sh('git update-ref -d HEAD');
  box.save(
    kid(
      { id: 'inner', worktree: true, bash: 'echo two >> a.txt' },
      { id: 'see', bash: 'cat a.txt $OUT/project/a.txt' },
    ),
  );
  const run = await box.run([{ id: 'call', workflow: 'kid', worktree: true }]);
  expect([run.output, box.read('a.txt')]).toEqual(['one\ntwo\none', 'one\ntwo\n']);
});

test("a submodule's commit that a node made is merged, and its worktree is kept for it", async () => {
  const box = project(
    '(git init -q ../lib; cd ../lib; git commit -qm one --allow-empty); git -c protocol.file.allow=always submodule -q add ../lib lib',
  );
  const bash = 'cd lib; touch new; git add -A; git -c user.name=t -c user.email=t@t commit -qm two';
  const run = expectStatus(await box.run([{ id: 'own', worktree: true, bash }]), 'succeeded');
  expect([box.exists('lib/new'), (await box.runs.prune({ run: run.id })).runs]).toEqual([true, []]);
  await box.runs.prune({ run: run.id, force: true });
  expect(box.worktrees()).toBe(0);
});

test.for(['workflow', 'config'])("a pause keeps what the %s's setup names, or misses its credential", async (where) => {
  const box = project();
  const setup = 'echo "to $TARGET ${#DEPLOY_TOKEN}" > "$OUT/set-up"';
  if (where === 'config') box.write(`${box.home}/config.json`, { worktree: { setup } });
  const workflow = tracked({ id: 'g', approval: 'Go?' }, { id: 'a', worktree: true, bash: 'true' });
  if (where === 'workflow') workflow.worktree = { enabled: false, setup };
  const token = { DEPLOY_TOKEN: 'tok-0123456789' };
  const run = await box.open({ TARGET: 'staging', ...token }).runs.start(box.save(workflow));
  await run.settled();
  await expect(box.approve(run)).rejects.toThrow('DEPLOY_TOKEN');
  await (await box.open(token).runs.answer(run.id, { approved: true })).settled();
  expect(box.read(`${box.root}/set-up`)).toBe('to staging 14\n');
});

test("an approval falls when the setup of an irreversible node's worktree is edited", async () => {
  const box = project();
  const workflow = (target) => ({
    ...tracked(
      { id: 'g', approval: 'Go?' },
      { id: 'pre', bash: 'test -e "$OUT/ok"' },
      { id: 'ship', irreversible: true, worktree: true, bash: 'cat target' },
    ),
    worktree: { enabled: false, setup: `echo ${target} > target` },
  });
  const run = await box.approve(await box.run(workflow('staging')));
  box.write(`${box.root}/ok`, '');
  box.save(workflow('production'));
  expect((await box.resume(run)).waiting).toMatchObject([{ changed: ['"ship" was edited or added.'] }]);
});
