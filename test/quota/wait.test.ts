import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { linearFlow, nodeOf, sandbox } from '../support/sandbox.ts';
import { DONE, DOWN, spent, useProviders, WORK } from './providers.ts';

const WAITS = { id: 'a', prompt: 'Hi', on_quota: 'wait' };
const MINUTE = 60_000;

test.each([
  ['the time that was given', [spent(7200)], [DOWN], 120],
  ['15 minutes', [spent()], [DOWN], 15],
  ["the soonest of the candidates' resets", [spent(7200)], [spent(3600)], 60],
])('it sleeps for %s', async (_, first, second, minutes) => {
  const box = sandbox();
  await useProviders(box, { first, second });
  const node = { ...WAITS, fallback: [{ provider: 'second' }], retry: { max_attempts: 0 } };
  const { status, sleeping, waiting } = await box.run(3, [node], '--no-wait');
  expect([status, waiting, sleeping]).toMatchObject(['paused', [], [{ node: 'a', reason: 'quota', event: null }]]);
  expect((Date.parse(sleeping[0].until) - Date.now()) / MINUTE).toBeCloseTo(minutes, 0);
});

test('a reset that is over 8 days away fails the node at once', async () => {
  const box = sandbox();
  await useProviders(box, { first: [spent(9 * 86_400)] });
  expect(nodeOf(await box.run(1, [WAITS], '--no-wait'), 'a').error).toMatch(/Spent\.\nA turn waits at most 8 days/);
});

test("a kill while a child's step sleeps loses nothing, though a fallback refused in between", async () => {
  const box = sandbox();
  const first = [WORK, spent(3), { text: '{"output": 1}' }];
  const { asked, counts } = await useProviders(box, { first, second: [spent(7200)] });
  const step = { id: 'a', type: 'instruction', config: { prompt: 'Hi', fallback: [{ provider: 'second' }] } };
  box.save({ ...linearFlow('child', [step]), on_quota: 'wait' });
  const running = box.spawn('run', box.save([{ id: 'call', workflow: 'child' }]));
  await vi.waitFor(() => expect(running.seen.stdout + running.seen.stderr).toContain('quota, until'), 30_000);
  running.kill('SIGKILL');
  await running.done;
  const woken = async () => (await box.json(0, 'wake')).woken;
  await expect.poll(woken, { timeout: 30_000, interval: 500 }).toHaveLength(1);
  expect([(await box.json(0, 'status', 'last')).status, counts()]).toEqual(['succeeded', [3, 1]]);
  expect(JSON.stringify(asked.first[2].messages)).toContain('made 42');
});

test("a loop's wait gives up its slot, and costs no iteration and no turn", async () => {
  const box = sandbox();
  const end = { text: '<promise>END</promise>' };
  let reset = 0;
  const first = () => (box.exists('other') ? end : reset++ ? spent(0.3) : DONE);
  await useProviders(box, { first });
  const nodes = [
    { id: 'a', on_quota: 'wait', loop: { prompt: 'Hi', until: 'END', max_iterations: 2 } },
    { id: 'b', bash: 'touch other' },
  ];
  const run = await box.run(0, { name: 'main', max_parallel: 1, max_agent_turns: 2, nodes });
  expect([nodeOf(run, 'a').iterations, reset > 1]).toEqual([2, true]);
});

test('under test, an answer may be an outage, and the 8 days pass at once', async () => {
  const box = sandbox();
  const [quota, down] = [{ $quota: 'Spent.' }, { $down: 'Away.' }];
  box.save([
    { id: 'a', prompt: 'Hi', fallback: [{ model: 'other' }], retry: { max_attempts: 0 } },
    { ...WAITS, id: 'b', depends_on: ['a'] },
  ]);
  box.write('.tramline/workflows/main.test.yaml', {
    workflow: 'main',
    cases: [
      { answers: { a: [down, 'A'], b: [quota, quota, 'B'] }, expect: { output: 'B' } },
      { answers: { a: [quota, quota, 'A'] }, expect: { nodes: { a: 'failed' } } },
      { answers: { a: 'A', b: quota }, expect: { error: 'at most 8 days' } },
    ],
  });
  const { code, stdout, stderr } = await box.cli('test', 'main');
  expect(code, stdout + stderr).toBe(0);
});

const LOOP = { prompt: 'Hi', until_bash: 'test -e again || ! touch again', max_iterations: 2 };
const MAKE = { tool: 'Bash', input: { command: 'echo "made $((6 * 7))" | tee made' } };

test.each([
  ['a later iteration of a loop', { loop: LOOP }, [DONE]],
  [
    'a later round of a group',
    { loop_group: { ...LOOP, prompt: undefined, nodes: [{ id: 'in', prompt: 'Hi' }] } },
    [DONE],
  ],
  ['a node with a worktree', { prompt: 'Hi', worktree: true }, []],
  ['the rework of a rejection', { approval: { message: 'Go?', on_reject: { prompt: 'Mend it' } } }, []],
])('another process goes on with %s', async (_, node, before) => {
  const box = sandbox();
  const git = 'git init -q; git -c user.name=A -c user.email=a@example.com commit --allow-empty -qm first';
  execFileSync('sh', ['-ec', git], { cwd: box.dir, env: box.env });
  const { asked } = await useProviders(box, { first: [...before, MAKE, spent(2), DONE] });
  let run = await box.run(3, { name: 'main', on_quota: 'wait', nodes: [{ id: 'a', ...node }] }, '--no-wait');
  if (node.approval) run = await box.json(3, 'reject', run.id, '--no-wait');
  expect(run.sleeping).toMatchObject([{ reason: 'quota' }]);
  await expect
    .poll(async () => (await box.json(0, 'wake')).woken, { timeout: 30_000, interval: 500 })
    .toEqual([run.id]);
  if (node.approval) await box.json(0, 'approve', run.id);
  expect([(await box.json(0, 'status', run.id)).status, box.read('made')]).toEqual(['succeeded', 'made 42\n']);
  expect(asked.first.slice(before.length + 2).map(({ messages }) => JSON.stringify(messages))).toEqual([
    expect.stringContaining('made 42'),
  ]);
});

test('a cancel and a resume cut a wait short, and keep the conversation', async () => {
  const box = sandbox();
  const { asked } = await useProviders(box, { first: [WORK, spent(7200), DONE] });
  const { id } = await box.run(3, [WAITS], '--no-wait');
  await box.cli('cancel', id);
  await box.json(0, 'resume', id);
  expect(JSON.stringify(asked.first[2].messages)).toContain('made 42');
});

test.each([
  [undefined, 3],
  ['fail', 1],
])('in a run that a trigger started, on_quota %s gives the exit code %d', async (on_quota, code) => {
  const box = sandbox();
  await useProviders(box, { first: [spent(7200)] });
  box.save({ name: 'main', on_quota, triggers: { daily: { every: '1d' } }, nodes: [{ id: 'a', prompt: 'Hi' }] });
  await box.json(0, 'enable', 'main');
  await box.json(code, 'triggers', 'fire', 'main', 'daily', '--no-wait');
  await box.json(1, 'run', 'main');
});
