import { execFileSync } from 'node:child_process';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openTramline } from '../../src/app/open.ts';
import { inProcess, UNTIL_OK } from '../support/in-process.ts';
import { linearFlow, nodeOf, TRICKY } from '../support/sandbox.ts';

const writes = (bash, writeback = {}) => ({
  id: 'a',
  bash,
  memory: { writeback: { content: '$a.output', ...writeback } },
});
const reads = (recall, rest = '') => ({
  id: 'r',
  memory: { recall },
  env: { KNOWN: '$memory.recall.items' },
  bash: `echo "$KNOWN"; ${rest}`,
});
const contentsOf = (entries) => entries.map(({ content }) => content);
const recalledBy = (run) => contentsOf(JSON.parse(nodeOf(run, 'r').output));

function project(env = {}) {
  const box = inProcess(env);
  const { memory } = box.open();
  return {
    ...box,
    memory,
    contents: async (filter) => contentsOf(await memory.list(filter)),
    notices: async (run) => (await box.events(run, 'node.notice')).map(({ message }) => message),
  };
}

test('an entry names its run and node, and is recalled once a person has edited and approved it', async () => {
  const box = project();
  const terms = { type: 'decision', summary: 'On $ARGUMENTS', confidence: 0.5, staleAfterDays: 2 };
  const sourceRefs = [{ kind: 'issue', uri: 'issue/$ARGUMENTS' }];
  const run = await box.run([writes('echo Use UTC', { ...terms, sourceRefs })], { arguments: 'clocks' });
  const [entry] = await box.memory.list();
  expect(entry).toMatchObject({ type: 'decision', summary: 'On clocks', content: 'Use UTC', status: 'pending' });
  expect(entry).toMatchObject({ run: run.id, workflow: 'main', node: 'a', sourceRefs: [{ uri: 'issue/clocks' }] });
  expect(Date.parse(entry.staleAt) - Date.parse(entry.createdAt)).toBe(2 * 86_400_000);
  expect(recalledBy(await box.run([reads({ query: 'clock' })]))).toEqual([]);

  await box.memory.approve(entry.memoryId.slice(0, 6), { content: TRICKY });
  const asked = await box.run([reads({ query: 'clock' })]);
  const { memoryId, type, summary, createdAt } = entry;
  const entries = [{ memoryId, type, summary, content: TRICKY, status: 'approved', createdAt }];
  expect(JSON.parse(asked.output)).toEqual(entries);
  for (const about of [{}, { node: 'r' }])
    expect((await box.open().runs.explain(asked.id, about)).recalls).toMatchObject([
      { node: 'r', query: 'clock', entries },
    ]);

  await box.open().runs.prune({ olderThanMs: 0 });
  await box.memory.reject(memoryId);
  expect(await box.contents({ status: 'rejected' })).toEqual([TRICKY]);
  expect(recalledBy(await box.run([reads({ query: 'clock', pending: true })]))).toEqual([]);
});

test.each([
  ['native', undefined, []],
  ['native', true, ['pending']],
  ['archon', undefined, []],
  ['keelson', undefined, ['pending']],
  ['keelson', false, []],
])('in the %s dialect, pending: %s recalls %j', async (dialect, pending, statuses) => {
  const box = project();
  await box.run([writes('echo about clocks')], { dialect });
  const node = {
    id: 'r',
    prompt: '$memory.recall.items',
    memory: { recall: { query: 'x', entities: { topics: ['clock'] }, pending } },
  };
  const run = await box.run([node], { dialect, answers: { r: 'ok' } });
  expect(JSON.parse(nodeOf(run, 'r').prompt).map(({ status }) => status)).toEqual(statuses);
});

test("what is recalled stays text in a flow's command and in an Archon body, and a plain body is warned", async () => {
  const box = project();
  await box.memory.add(`clock ${TRICKY}`);
  const memory = { recall: { query: 'clock' } };
  const body = [{ id: 'r', memory, bash: 'printf %s $memory.recall.items' }];
  expect(recalledBy(await box.run(body, { dialect: 'archon' }))).toEqual([`clock ${TRICKY}`]);
  const { diagnostics } = await box.open().workflows.validate([box.save(body)]);
  expect(diagnostics).toMatchObject([{ code: 'reference-in-shell' }]);
  for (const marker of ['{{memory.recall.items}}', '$memory.recall.items']) {
    const run = await box.run(
      linearFlow('flow', [{ id: 'r', type: 'shell', config: { command: `printf %s ${marker}`, memory } }]),
    );
    expect(contentsOf(JSON.parse(nodeOf(run, 'r').output.stdout))).toEqual([`clock ${TRICKY}`]);
  }
  expect(box.exists('hacked')).toBe(false);
});

test('a resume sees what was recalled before, unless it asks something else or goes back with --from', async () => {
  const box = project();
  await box.memory.add('clock one');
  const run = await box.run([reads({ query: 'clock' }, UNTIL_OK)]);
  await box.memory.add('clock two');
  expect(recalledBy(await box.resume(run))).toEqual(['clock one']);
  expect(recalledBy(await box.resume(run, { from: 'r' }))).toHaveLength(2);
  box.save([reads({ query: 'two' }, UNTIL_OK)]);
  expect(recalledBy(await box.resume(run))).toEqual(['clock two']);
});

test('a failure is drafted only with on: always, and a resume replaces that draft unless it was reviewed', async () => {
  const box = project();
  const counting = `echo x >> n; echo "try $(wc -l < n)"; ${UNTIL_OK}`;
  await box.run([writes('echo no; false')]);
  const run = await box.run([writes(counting, { on: 'always' })]);
  const [first] = await box.memory.list();
  await box.resume(run);
  expect([first.content, await box.contents()]).toEqual(['try 1', ['try 2']]);
  await expect(box.memory.approve(first.memoryId)).rejects.toMatchObject({ kind: 'not-found' });
  await box.memory.approve((await box.memory.list())[0].memoryId);
  box.write('ok', '');
  expect((await box.resume(run)).status).toBe('succeeded');
  expect(await box.contents()).toEqual(['try 2']);
});

test('a cancelled node drafts with on: always, and a skipped one does not', async () => {
  const box = project();
  const skipped = { id: 'b', depends_on: ['a'], bash: 'true', notebook: { append: 'never', on: 'always' } };
  const { runs } = box.open();
  const { id } = await runs.start(
    box.save([writes('touch up; sleep 60', { on: 'always', content: 'cut short' }), skipped]),
  );
  await expect.poll(() => box.exists('up'), { timeout: 20_000 }).toBe(true);
  await runs.cancel(id);
  expect(await box.contents()).toEqual(['cut short']);
});

test("each round of a group and of a flow's cycle drafts and recalls for itself", async () => {
  const box = project();
  const memory = { recall: { query: 'round', pending: true }, writeback: { content: '$a.output' } };
  const count = 'echo x >> n; echo "round $(wc -l < n)"';
  const loop_group = {
    nodes: [{ id: 'a', bash: count, memory }],
    until_bash: 'test $(wc -l < n) = 3',
    max_iterations: 3,
  };
  const graph = await box.run([{ id: 'g', loop_group, notebook: { append: 'Ended at $g.output', section: 'Log' } }]);
  expect((await box.events(graph, 'memory.recalled')).map((event) => event.count)).toEqual([0, 1, 2]);
  expect((await box.memory.list())[0]).toMatchObject({ type: 'work_log', summary: 'Log', content: 'Ended at round 3' });

  const writeback = { on: 'always', content: '{{steps.a.status}} {{steps.a.output.stdout}}' };
  const config = { command: `${count}; test $(wc -l < n) = 5`, memory: { ...memory, writeback } };
  const flow = await box.run(
    linearFlow('flow', [{ id: 'a', type: 'shell', config, next: { ok: 'end', FAILURE: 'a' } }]),
  );
  expect((await box.events(flow, 'memory.recalled')).map((event) => event.count)).toEqual([4, 5]);
  expect(await box.contents({ limit: 2 })).toEqual(['success round 5', 'failure round 4']);
});

test("a host agent's step and a gate keep what they recalled across the pause, and draft after it", async () => {
  const box = project();
  await box.memory.add('clock one');
  const memory = (content) => ({ recall: { query: 'clock' }, writeback: { content } });
  const config = {
    prompt: '{{memory.recall.items.0.content}}',
    memory: memory('{{steps.a.summary}}, given {{memory.recall.items.0.content}}'),
  };
  const { id } = await box.run(linearFlow('flow', [{ id: 'a', type: 'instruction', config }]), { drive: 'agent' });
  const gated = await box.run([{ id: 'g', approval: 'Go?', memory: memory('Said $g.output') }]);
  await box.memory.add('clock two');
  const { runs } = box.open();
  const [step] = (await runs.progress(id)).steps;
  expect(step.prompt).toContain('clock one');
  await (await runs.submit(id, step.ticket, { status: 'success', summary: 'Done' })).settled();
  expect(nodeOf(await box.approve(gated, { message: 'yes' }), 'g').recalled.entries).toHaveLength(1);
  expect(await box.contents({ status: 'pending' })).toEqual(['Said yes', 'Done, given clock one']);
});

test('a run that follows its moved project takes the memory along', async () => {
  const box = project();
  await box.memory.add('clock');
  const { id } = await box.run([
    { id: 'g', approval: 'Go?' },
    { ...reads({ query: 'clock' }), depends_on: ['g'] },
  ]);
  renameSync(box.dir, `${box.dir}-moved`);
  const tramline = openTramline({ cwd: `${box.dir}-moved`, env: box.env });
  onTestFinished(() => tramline.close());
  await (await tramline.runs.answer(id, { approved: true })).settled();
  expect(recalledBy(await tramline.runs.record(id))).toEqual(['clock']);
});

test('a long text is cut, and a secret or a missing field drafts nothing, each with a notice and no failure', async () => {
  const box = project({ DEPLOY_TOKEN: 'hunter2hunter2' });
  const long = (length, rest = '') => `node -e 'process.stdout.write("😀".repeat(${length}))'; echo ${rest}`;
  const cases = [
    [writes(long(20_000)), /cut at 4,096/],
    [writes(long(4090, '$DEPLOY_TOKEN')), /dropped.*secret/],
    [writes('echo $DEPLOY_TOKEN', { content: 'plain', sourceRefs: [{ kind: 'url', uri: '$a.output' }] }), /secret/],
    [writes('echo {}', { content: '$a.output.absent' }), /no field "absent"/],
    [writes('true'), /empty/],
  ];
  for (const [node, notice] of cases) {
    const run = await box.run([node]);
    expect([run.status, await box.notices(run)]).toEqual(['succeeded', [expect.stringMatching(notice)]]);
  }
  expect(await box.contents()).toEqual(['😀'.repeat(4096)]);
  await expect(box.memory.add('it is hunter2hunter2')).rejects.toThrow('holds a secret');
});

test("an output in which a named secret was replaced is dropped, and make's stars are not", async () => {
  const box = project({ PLAIN: 'abcdef123456' });
  for (const bash of ['echo "it is $PLAIN"', 'echo "make: *** Error 1"'])
    await box.run([{ ...writes(bash), secrets: ['PLAIN'] }]);
  expect(await box.contents()).toEqual(['make: *** Error 1']);
});

test('--answers, a trial and a test write nothing, and a test recalls nothing', async () => {
  const box = project();
  await box.memory.add('clock');
  const nodes = [writes('echo learned'), { ...reads({ query: 'clock' }), depends_on: ['a'] }];
  for (const options of [{ answers: {} }, { labels: { eval: '' } }])
    expect(recalledBy(await box.run(nodes, options))).toEqual(['clock']);
  const cases = [{ name: 'real', real: ['a', 'r'], expect: { status: 'succeeded', output: '[]' } }];
  const file = box.write('.tramline/workflows/main.test.yaml', { workflow: 'main', cases });
  expect(await box.open().workflows.test([file])).toMatchObject({ ok: true, passed: 1 });
  expect(await box.contents()).toEqual(['clock']);
});

test('a process that a run started can read the memory, and cannot change it', async () => {
  const box = project();
  await box.run([writes('echo draft')]);
  const { memory } = box.open({ TRAMLINE_RUN_ID: 'any' });
  const [{ memoryId }] = await memory.list();
  for (const method of ['add', 'approve', 'reject', 'forget'])
    await expect(memory[method](memoryId)).rejects.toMatchObject({ kind: 'forbidden' });
  expect(await box.contents({ status: 'pending' })).toEqual(['draft']);
});

test("a project's worktrees share its memory, and another project does not", async () => {
  const box = project();
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], {
      cwd: box.dir,
      env: box.env,
      stdio: 'pipe',
    });
  git('init');
  git('commit', '--allow-empty', '-m', 'Begin');
  git('worktree', 'add', '../linked');
  await box.run([writes('echo from the run')], { worktree: true });
  await box.run([{ ...writes('echo new > file', { content: '$a.changes' }), worktree: true }]);
  box.write('../other/.tramline/config.json', {});
  const listed = async (folder) => {
    const tramline = openTramline({ cwd: join(box.root, folder), env: box.env });
    onTestFinished(() => tramline.close());
    return contentsOf(await tramline.memory.list());
  };
  expect(await listed('linked')).toEqual([expect.stringContaining('+new'), 'from the run']);
  expect(await listed('other')).toEqual([]);
});

test('a damaged memory is a notice, and the node runs without it', async () => {
  const box = project();
  await box.memory.add('clock');
  const folder = join(box.home, 'memory', readdirSync(join(box.home, 'memory'))[0]);
  rmSync(folder, { recursive: true });
  box.write(join(folder, 'memory.db'), 'not a database '.repeat(100));
  const run = await box.run([reads({ query: 'clock' }), writes('echo x')]);
  expect([run.status, recalledBy(run)]).toEqual(['succeeded', []]);
  expect(await box.notices(run)).toEqual(Array(2).fill(expect.stringContaining('is damaged')));
});

test.each([
  [{ recall: {} }, 'missing-key'],
  [{ recall: { query: '$a.output' } }, 'not-ancestor'],
  [{ recall: { query: 'x', limits: { maxItems: 0 } } }, 'invalid-value'],
  [{ writeback: { type: 'lesson' } }, 'missing-key'],
  [{ writeback: { content: 'x', on: 'failure' } }, 'invalid-value'],
  [{ writeback: { content: 'x', confidence: 2 } }, 'invalid-value'],
  [{ writeback: { content: 'x', status: 'approved' } }, 'unknown-key'],
])('%j is reported as %s', async (memory, code) => {
  const box = inProcess();
  const { diagnostics } = await box.open().workflows.validate([box.save([{ id: 'a', bash: 'true', memory }])]);
  expect(diagnostics).toMatchObject([{ code }]);
});
