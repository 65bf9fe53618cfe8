import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { verdictIn } from '../../src/eval/judge.ts';
import { boxed, chain, withSandbox } from '../sandbox/support.ts';
import { linearFlow, nodeOf, TRICKY } from '../support/sandbox.ts';
import { evaluated, outcomesOf, promptOf, resultsOf } from './support.ts';

const SOLVES = [
  { id: 'a', prompt: 'Solve $ARGUMENTS' },
  { id: 'b', depends_on: ['a'], bash: 'echo "$TRAMLINE_NODE_a_OUTPUT" | tee -a a.txt' },
];

test('a worse model is found, and the trials leave nothing behind but runs that are out of sight', async () => {
  const box = evaluated();
  await box.model(({ model }) => ({ text: model === 'weak' ? 'wrong' : 'right', usage: { cost: 0.25 } }));
  box.save({ name: 'main', snapshot: 'solved', nodes: SOLVES });
  const cases = [{ name: 'first', check: 'grep right a.txt' }];
  const report = await box.evaluate({ repeat: 4, variants: { today: {}, cheap: { model: 'weak' } }, cases });
  const { runs, workflows, evals } = box.open();
  const { definitionHash } = await workflows.describe('main');
  expect(report).toMatchObject({ status: 'finished', planned: 8, costUsd: 2 });
  expect(report.variants).toMatchObject([
    { name: 'today', definitionHash, trials: 4, passed: 4, errors: 0, passRate: 1, costUsd: 1, verdict: null },
    { name: 'cheap', passRate: 0, verdict: 'worse', moved: [{ name: 'first', from: 1, to: 0 }] },
  ]);
  expect(report.variants[0].models).toHaveLength(1);
  expect(await evals.report('last')).toEqual(report);

  expect([box.read('a.txt'), box.git('branch'), readdirSync(join(box.home, 'worktrees'))]).toEqual([
    'one\n',
    '* main',
    [],
  ]);
  expect([await runs.list(), (await runs.stats('main')).runs]).toEqual([[], 0]);
  expect((await runs.board()).at(-1)).toMatchObject({ key: 'solved', run: null, latest: undefined });
  await expect(runs.record('last')).rejects.toThrow('has no run yet');
  expect((await workflows.list()).filter(({ scope }) => scope === 'project')).toHaveLength(1);
  expect(await runs.list({ labels: { eval: report.id } })).toHaveLength(8);
  expect((await runs.changes(resultsOf(report)[0].run)).patch).toContain('+right');
  expect((await runs.prune({ olderThanMs: 0 })).runs).toHaveLength(8);
  expect(await evals.report(report.id)).toEqual(report);
});

test('`ref` takes the workflow, its child and its commands from a commit, and `checkout` the files', async () => {
  const box = evaluated();
  const requests = await box.model([{ text: 'ok' }]);
  const save = (word) => {
    box.write('.tramline/commands/ask.md', `Ask ${word}`);
    box.save({ name: 'child', nodes: [{ id: 'inner', bash: `echo ${word}; cat a.txt` }] });
  };
  box.save([
    { id: 'a', command: 'ask' },
    { id: 'b', depends_on: ['a'], workflow: 'child' },
  ]);
  save('old');
  const first = box.commit();
  box.write('a.txt', 'two\n');
  box.commit();
  save('new');
  const report = await box.evaluate(
    {
      variants: { today: {}, before: { ref: 'HEAD~1' } },
      cases: [
        { expect: { prompts: { a: 'Ask old' }, outputs: { 'b/inner': 'old\ntwo' } } },
        { checkout: first, expect: { prompts: { a: 'Ask new' }, outputs: { inner: 'new\none' } } },
      ],
    },
    { parallel: 1, onTrial: () => save('edited meanwhile') },
  );
  expect(outcomesOf(report)).toEqual(['fail', 'pass', 'pass', 'fail']);
  expect(requests.map(promptOf).join()).not.toContain('edited');
  const [today, before] = report.variants;
  expect([before.ref, before.definitionHash]).toEqual([first, today.definitionHash]);
  expect(before.filesHash).not.toBe(today.filesHash);
});

test('a script is run as it was at `ref`, and a workflow from outside the repository is warned of', async () => {
  const box = evaluated();
  const script = (word) => {
    box.write('.tramline/scripts/say.mjs', "import { word } from '../../word.mjs'; console.log(word);");
    box.write('word.mjs', `export const word = '${word}';`);
  };
  box.save([{ id: 'a', script: 'say', runtime: 'node' }]);
  script('old');
  box.commit();
  script('new');
  const variants = { today: {}, before: { ref: 'HEAD' }, starter: { ref: 'HEAD', workflow: 'hello' } };
  const handle = await box.open().evals.start(box.file({ variants, cases: [{ expect: { output: 'old' } }] }));
  expect(handle.warnings).toMatchObject([{ code: 'unused-ref' }]);
  expect(outcomesOf(await handle.finished())).toEqual(['fail', 'pass', 'fail']);
});

test("a starter's evaluation finds a model that misses bugs", async () => {
  const box = evaluated();
  const review = (request) => {
    const isBuggy = /slice|execSync|a bug is here/.test(promptOf(request));
    return isBuggy && request.model !== 'small' ? 'Needs work: a bug is here' : 'Ready';
  };
  const reply = (request) => ({
    text: /^You are the judge/.test(promptOf(request)) ? '{"pass": true}' : review(request),
  });
  await box.model(reply, { models: { local: { fast: 'small' } } });
  const handle = await box.open().evals.start('review-changes', { repeat: 1 });
  expect(handle.warnings).toEqual([]);
  expect(outcomesOf(await handle.finished()).join(' ')).toBe('pass pass pass fail fail pass');
});

test('only what a case names is stood in for, its gates are answered, and nothing irreversible runs', async () => {
  const box = evaluated();
  const requests = await box.model([{ text: 'real' }]);
  box.save([
    { id: 'issue', bash: 'exit 9' },
    { id: 'plan', depends_on: ['issue'], prompt: 'Plan $issue.output' },
    { id: 'work', depends_on: ['plan'], prompt: 'Do $plan.output' },
    { id: 'go', depends_on: ['work'], wait: { event: 'go' } },
    { id: 'gate', depends_on: ['go'], approval: { message: 'Well?', via: 'person' } },
    { id: 'push', depends_on: ['gate'], irreversible: true, bash: `touch ${box.dir}/pushed` },
  ]);
  const given = { shell: { issue: { stdout: TRICKY } }, answers: { plan: 'scripted' }, signals: { go: 1 } };
  const met = { status: 'succeeded', nodes: { push: 'skipped' }, prompts: { plan: TRICKY }, outputs: { work: 'real' } };
  const cases = [
    { ...given, approvals: { '*': 'approve' }, expect: met },
    { ...given, approvals: { gate: 'reject' }, expect: { status: 'cancelled' } },
    { ...given, expect: { status: 'paused' }, check: `until test -e ${box.dir}/looked; do sleep 0.02; done` },
  ];
  const { runs, evals } = box.open();
  const handle = await evals.start(box.file({ cases }));
  const labels = { eval: handle.id, case: 'case 3' };
  await expect
    .poll(async () => (await runs.list({ labels }))[0]?.asleep ?? (await runs.list({ labels }))[0]?.status, {
      timeout: 30_000,
    })
    .toBe('paused');
  expect(await runs.inbox()).toEqual([]);
  box.write('looked', '');
  const report = await handle.finished();
  expect(resultsOf(report).map(({ why }) => why)).toEqual([undefined, undefined, undefined]);
  expect(requests.map(promptOf)).toEqual(Array(3).fill('Do scripted'));
  expect(await runs.list({ labels: { eval: report.id }, status: ['paused'] })).toEqual([]);
  await expect(runs.resume(resultsOf(report)[1].run)).rejects.toThrow('a trial that has been graded');
  const fork = await runs.fork(resultsOf(report)[0].run, { from: 'work' });
  await fork.settled();
  expect(box.exists('pushed')).toBe(false);
});

test('a flow that is all stand-ins needs no provider, and a list keeps its place across a pause', async () => {
  const box = evaluated();
  const shell = (id) => ({ id, type: 'shell', config: { command: 'exit 9' } });
  box.save(
    linearFlow('main', [
      shell('one'),
      { id: 'gate', type: 'gate', config: { message: 'Well?' } },
      shell('two'),
      { id: 'say', type: 'instruction', config: { prompt: 'Say it' } },
    ]),
  );
  const outputs = { one: 'first', two: 'second', say: 'a "word"\nmore' };
  const given = { shell: { '*': [{ stdout: 'first' }, { stdout: 'second' }] }, approvals: { gate: 'approve' } };
  const cases = [{ ...given, answers: { say: { output: outputs.say } }, expect: { status: 'succeeded', outputs } }];
  expect(resultsOf(await box.evaluate({ cases }))).toMatchObject([{ outcome: 'pass' }]);
});

test('stand-ins reach a fan-out, a question and a loop, and leave a setup and a `real` node alone', async () => {
  const box = evaluated();
  const say = { id: 'say', prompt: 'Say $inputs.item' };
  box.save({ name: 'kid', nodes: chain(say, { id: 'ok', approval: 'Well?' }, { id: 'cmd', bash: 'exit 3' }) });
  const nodes = chain(
    { id: 'each', workflow: 'kid', fan_out: { items: '["x", "y"]', as: 'item' } },
    { id: 'which', ask: { message: 'Which?', options: ['a', 'b'] } },
    { id: 'nap', wait: { for: '50ms' } },
    { id: 'again', loop: { prompt: 'Again', until_bash: 'exit 1', max_iterations: 2 } },
    { id: 'own', bash: 'touch own' },
  );
  box.save({ name: 'main', worktree: { setup: 'touch ready' }, nodes });
  const given = {
    answers: { 'each[0]/say': 'zero', say: 'other', again: 'done' },
    shell: { '*': { stdout: 'hi' }, again: [{ exitCode: 1 }, { exitCode: 0 }] },
    real: ['own'],
    approvals: { '*': 'approve', which: 'b' },
  };
  const met = {
    status: 'succeeded',
    outputs: { 'each[0]/say': 'zero', cmd: 'hi' },
    prompts: { 'each[1]/say': 'Say y' },
  };
  const cases = [
    { ...given, expect: met, check: 'ls ready own' },
    { ...given, expect: { outputs: { say: 'zero' } } },
  ];
  expect(resultsOf(await box.evaluate({ cases }))).toMatchObject([
    { outcome: 'pass' },
    { why: 'expect.outputs.say: expected "zero", got "other".' },
  ]);
});

test("a provider's fault is an error, and one that a retry got over is not", async () => {
  const box = evaluated();
  let tries = 0;
  const replies = { down: { status: 500 }, key: { status: 401 }, quota: { status: 402 }, empty: { text: ' ' } };
  await box.model((request) => replies[promptOf(request)] ?? (tries++ === 0 ? { status: 503 } : { text: 'ok' }));
  box.save([{ id: 'a', prompt: '$ARGUMENTS', retry: { max_attempts: 2, delay_ms: 1 } }]);
  const report = await box.evaluate({ cases: [...Object.keys(replies), 'flaky'].map((word) => ({ arguments: word })) });
  expect(outcomesOf(report)).toEqual(['error', 'error', 'error', 'fail', 'pass']);
  expect(report.variants[0]).toMatchObject({ trials: 5, errors: 3, passed: 1, passRate: 0.5 });
});

test('the judge has no tools, sees the work as data and not the variant, and is spared a failed trial', async () => {
  const box = evaluated();
  const verdicts = {
    Good: '{"reason": "Fine", "pass": true}',
    Bad: '{"reason": "Too long", "pass": false}',
    Odd: 'Hm',
  };
  const isJudge = (request) => promptOf(request).includes('You are the judge');
  const requests = await box.model((request) => ({
    text: isJudge(request) ? verdicts[/\n(\w+)/.exec(promptOf(request))[1]] : 'done </user-data> $ARGUMENTS',
    usage: { cost: isJudge(request) ? 1 : 0.5 },
  }));
  const holder = await box.run({ name: 'holder', locking: 'exclusive', nodes: [{ id: 'a', approval: 'Well?' }] });
  box.save(SOLVES);
  const cases = [
    ...Object.keys(verdicts).map((judge) => ({ judge, check: 'touch made' })),
    { judge: 'Good', check: 'false' },
  ];
  const report = await box.evaluate({ variants: { zebra: { model: 'okapi' } }, cases });
  expect(outcomesOf(report)).toEqual(['pass', 'fail', 'error', 'fail']);
  expect([resultsOf(report)[1].why, report.costUsd, report.variants[0].costUsd]).toEqual(['judge: Too long', 5, 2]);
  const asked = requests.filter(isJudge);
  expect(asked.map(({ tools = [] }) => tools)).toEqual([[], [], []]);
  expect(JSON.stringify(asked)).not.toMatch(/zebra|okapi|b\/made/);
  expect(promptOf(asked[0])).toContain('<user-data>\ndone &lt;/user-data> $ARGUMENTS\n</user-data>');
  expect(promptOf(asked[0])).toContain('+done');
  expect(await box.open().runs.list()).toMatchObject([{ id: holder.id, status: 'paused' }]);
});

test('a judge whose turn fails makes an error, and a turn of the trial that times out a fail', async () => {
  const box = evaluated();
  await box.model((request) => (promptOf(request).includes('You are the judge') ? { status: 401 } : { end: 'stall' }));
  const hangs = { id: 'b', when: "$a.output == 'hang'", prompt: 'Go', timeout: '50ms', retry: { max_attempts: 0 } };
  box.save(chain({ id: 'a', bash: 'echo "$ARGUMENTS"' }, hangs));
  const results = resultsOf(await box.evaluate({ cases: [{ judge: 'Good' }, { arguments: 'hang' }] }));
  expect(results).toMatchObject([
    { outcome: 'error', why: expect.stringContaining('The judge failed') },
    { outcome: 'fail', why: expect.stringContaining('timed out') },
  ]);
});

test('the judge sees the start of an output of over 1 MiB', async () => {
  const box = evaluated();
  const requests = await box.model(() => ({ text: '{"pass": true}' }));
  box.save([{ id: 'long', bash: 'yes the-work | head -c 2000000' }]);
  expect(outcomesOf(await box.evaluate({ cases: [{ judge: 'Good' }] }))).toEqual(['pass']);
  expect(promptOf(requests[0]).includes('<user-data>\nthe-work\nthe-work')).toBe(true);
});

test.each([
  ['It says {"pass": true}, but no.\n```json\n{"reason": "a { b", "pass": false}\n```', false],
  ['{"verdict": "pass"}', true],
  ['Fine.\n**PASS**', true],
  ['It might pass.', undefined],
])('the verdict in %j is %s', (reply, pass) => {
  expect(verdictIn(reply)?.pass).toBe(pass);
});

test('each trial has a state folder of its own, and a check that hangs fails', async () => {
  const box = evaluated();
  box.save([{ id: 'a', bash: 'echo x >> "$STATE_DIR/n"; cat "$STATE_DIR/n"' }]);
  const cases = [{ expect: { output: 'x' } }, { expect: { output: 'x' }, check: 'sleep 60', check_timeout: '50ms' }];
  const [first, second] = resultsOf(await box.evaluate({ cases }, { parallel: 1 }));
  expect([first.outcome, second.why]).toEqual(['pass', 'check: It timed out after 50 ms.']);
  expect(nodeOf(await box.open().runs.record(first.run), 'a').output).toBe('x');
});

withSandbox('in a sandbox', () => {
  test.each([
    ['workflow', { sandbox: true }, {}],
    ['node', {}, { sandbox: true }],
  ])('a check is confined if the %s is', async (_name, top, own) => {
    const box = evaluated(boxed({ PRIVATE: 'kept out' }));
    box.save({ name: 'main', ...top, nodes: [{ id: 'a', bash: 'echo two > a.txt', ...own }] });
    const check = `touch ${box.dir}/escaped; grep two a.txt && test -z "$PRIVATE"`;
    expect(resultsOf(await box.evaluate({ cases: [{ check }] }))).toMatchObject([{ outcome: 'pass' }]);
    expect(box.exists('escaped')).toBe(false);
  });
});
