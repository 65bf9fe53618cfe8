// The starters with their real commands, in a real repository. Agents are scripted, and `gh` is a stand-in.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { addSandbox, TESTS_SANDBOX } from '../sandbox/support.ts';
import { nodeOf, sandbox, statusesOf, TRICKY } from '../support/sandbox.ts';

const FILES = readdirSync('starters');
const NAMES = FILES.filter((file) => !/\.(test|eval)\.yaml$/.test(file)).map((file) => file.replace('.yaml', ''));
const APPROVED = { output: { verdict: 'approved', findings: [] } };

/** A repository with a remote, whose tests pass while the file `broken` is absent. */
function repository() {
  const who = { NAME: 'Test', EMAIL: 'test@example.com' };
  const identity = Object.entries(who).flatMap(([key, value]) =>
    ['AUTHOR', 'COMMITTER'].map((role) => [`GIT_${role}_${key}`, value]),
  );
  const box = sandbox(Object.fromEntries(identity));
  const git = (...args) =>
    execFileSync('git', args, { cwd: box.dir, env: box.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const program = (name, source) => chmodSync(box.write(join(box.bin, name), `#!/bin/bash\n${source}\n`), 0o755);
  program('make', 'test ! -e broken');
  program(
    'gh',
    `echo "$*" >> "$HOME/gh.log"
    case "\${*: -2:1} \${*: -1}" in --*-file\\ *) cat "\${*: -1}" > "$HOME/gh.body" ;; esac; echo "from gh"`,
  );
  box.write('a.txt', 'one\n');
  git('init', '-b', 'main');
  git('add', '.');
  git('commit', '-m', 'Begin');
  git('init', '--bare', '../remote.git');
  git('remote', 'add', 'origin', join(box.root, 'remote.git'));
  return { box, git, program };
}

/** A scripted model on loopback, since `--answers` would skip the irreversible nodes. */
async function withModel(box, reply) {
  const { LLMock } = await import('@copilotkit/aimock');
  const mock = new LLMock({ port: 0 });
  mock.addFixture({
    match: { predicate: () => true },
    response: (request) => ({ content: reply(JSON.stringify(request.messages)) }),
  });
  const url = await mock.start();
  const local = { type: 'openai-compatible', baseUrl: `${url}/v1`, model: 'scripted' };
  box.write(join(box.home, 'config.json'), { defaultProvider: 'local', providers: { local } });
  return mock;
}

test('every starter passes a strict validation with no agent, and has cases and a page', async () => {
  expect(await sandbox().json(0, 'validate', '--strict', ...NAMES)).toEqual({ ok: true, diagnostics: [] });
  for (const name of NAMES) {
    expect(load(readFileSync(`starters/${name}.test.yaml`, 'utf8'))).toMatchObject({ workflow: name });
    expect(readFileSync('docs/starters.md', 'utf8')).toContain(`| \`${name}\` |`);
  }
});

test('hello takes one branch in a repository and the other outside', async () => {
  const outside = await sandbox().json(0, 'run', 'hello', '--input', `name=${TRICKY}`);
  const inside = await repository().box.json(0, 'run', 'hello');
  expect(outside.output).toBe(`Hello, ${TRICKY}! To write a workflow of your own here, type tramline init.`);
  expect(statusesOf(inside)).toMatchObject({
    'in-repository': 'succeeded',
    'in-folder': 'skipped',
    report: 'succeeded',
  });
});

test('review-changes sees edits and new files, and calls no agent without them', async () => {
  const { box } = repository();
  const answers = box.answers({ verdict: 'Ready.', '*': 'Nothing found.' });
  expect((await box.json(0, 'run', 'review-changes', ...answers)).output).toBe('Nothing has changed since HEAD.');
  box.write('a.txt', 'two\n');
  box.write('new file.txt', 'fresh\n');
  const run = await box.json(0, 'run', 'review-changes', ...answers);
  expect(nodeOf(run, 'security').prompt).toMatch(/\+two.*\+fresh/s);
  expect(run.output).toBe('Ready.');
  await box.json(1, 'run', 'review-changes', '--input', 'base=--all', ...answers);
});

test('fix-tests ends at once on green, and otherwise fixes until the tests pass', async () => {
  const { box, program } = repository();
  const fix = { output: 'Mended.', summary: 'Mend it' };
  const answers = box.answers({ triage: { branchLabel: 'FIX' }, fix, review: APPROVED });
  expect((await box.json(0, 'run', 'fix-tests', ...answers)).output).toBe('The tests already pass.');
  program('make', 'echo run >> runs; echo "run $(wc -l < runs)"; test $(wc -l < runs) -ge 3');
  const paused = await box.json(3, 'run', 'fix-tests', ...answers);
  expect(nodeOf(paused, 'fix').prompt).toMatch(/run +1.*run +2/s);
  expect(paused.waiting[0].message).toMatch(/"Mend it".*\?\? runs/s);
  expect((await box.json(0, 'approve', paused.id)).output).toBe('The tests pass: Mend it');
});

test('work-the-list gives each task to a child', async () => {
  const box = sandbox();
  const tasks = ['Code', 'Docs'].map((title) => ({ title, details: 'Rename it.' }));
  const answers = box.answers({
    plan: { output: { tasks }, summary: '1. Code' },
    do: { output: 'Done.' },
    review: APPROVED,
  });
  const { id } = await box.json(3, 'run', 'work-the-list', '--input', 'goal=Rename', ...answers);
  expect(nodeOf(await box.json(0, 'approve', id), 'work').children).toMatchObject([
    { status: 'succeeded' },
    { status: 'succeeded' },
  ]);
});

test('release publishes the approved notes at the tested commit', async ({ onTestFinished }) => {
  const { box, git } = repository();
  const mock = await withModel(box, (asked) => (asked.includes('shorter') ? TRICKY : 'Long notes.'));
  onTestFinished(() => mock.stop());
  git('tag', 'v1');
  git('commit', '--allow-empty', '-m', 'Add a feature');
  expect(nodeOf(await box.json(1, 'run', 'release', '--input', 'version=v1'), 'check').error).toContain(
    'exists already',
  );
  const paused = await box.json(3, 'run', 'release', '--input', 'version=v2');
  expect(nodeOf(paused, 'commits').output.trim()).toBe('- Add a feature');
  await box.json(3, 'reject', paused.id, '--message', 'shorter');
  expect(box.exists('../gh.log')).toBe(false);
  await box.json(0, 'approve', paused.id);
  expect(box.read('../gh.log')).toContain(`release create v2 --title v2 --target ${git('rev-parse', 'HEAD')}`);
  expect(box.read('../gh.body')).toBe(TRICKY);
});

test('investigate starts from a lesson once it has been approved', async ({ onTestFinished }) => {
  const { box } = repository();
  const reply = (asked) =>
    asked.includes('TZ=UTC') ? { answer: TRICKY, lesson: '' } : { answer: 'Slowly.', lesson: 'Set TZ=UTC.' };
  const mock = await withModel(box, (asked) => JSON.stringify(reply(asked)));
  onTestFinished(() => mock.stop());
  const ask = async (question) => (await box.json(0, 'run', 'investigate', '--input', `question=${question}`)).output;
  expect(await ask('Why do the payment tests fail?')).toBe('Slowly.');
  const [{ memoryId }] = await box.json(0, 'memory', 'list');
  await box.json(0, 'memory', 'approve', memoryId);
  expect(await ask('A payments test is failing')).toBe(TRICKY);
});

test('review-pr posts only once approved', async ({ onTestFinished }) => {
  const { box } = repository();
  const mock = await withModel(box, () => TRICKY);
  onTestFinished(() => mock.stop());
  const { id } = await box.json(3, 'run', 'review-pr', '--input', 'pr=42');
  expect(box.read('../gh.log')).not.toContain('pr review');
  await box.json(0, 'approve', id);
  expect(box.read('../gh.body')).toBe(TRICKY);
});

test('fix-issue pushes a branch of its own after both gates', async ({ onTestFinished }) => {
  const { box, git, program } = repository();
  const plan = JSON.stringify({ fixable: true, title: TRICKY, plan: 'Change a.txt.' });
  const mock = await withModel(box, (asked) => (asked.includes('Carry out this plan') ? 'Changed it.' : plan));
  onTestFinished(() => mock.stop());
  program('make', 'echo fixed > a.txt');
  const { id, worktree } = await box.json(3, 'run', 'fix-issue', '--input', 'issue=7');
  expect((await box.cli('approve', id)).stdout).toMatch(/Changes so far:\n +M a\.txt +\+1 -1/);
  for (const reason of ['Shorter, please', 'And tidier']) await box.json(3, 'reject', id, '--message', reason);
  expect(JSON.stringify(mock.getRequests().at(-1).body.messages)).toMatch(
    /Carry out this plan.*Shorter, please.*And tidier/,
  );
  expect(git('ls-remote', 'origin')).toBe('');
  await box.json(0, 'approve', id);
  expect(git('log', '-1', '--format=%s', `origin/${worktree.branch}`)).toBe(TRICKY);
  expect([box.read('a.txt'), box.read('../gh.body')]).toEqual(['one\n', 'Changed it.\n\nFixes #7\n']);
});

test.runIf(TESTS_SANDBOX)(
  'best-of-three tries each tier in a worktree, and keeps the one that is picked',
  async ({ onTestFinished }) => {
    const { box, git } = repository();
    addSandbox(box);
    const mock = await withModel(box, (asked) =>
      asked.includes('Three agents') ? '{"best": 2, "why": "Least"}' : 'Done.',
    );
    onTestFinished(() => mock.stop());
    const config = JSON.parse(box.read(`${box.home}/config.json`));
    box.write(`${box.home}/config.json`, {
      ...config,
      models: { [config.defaultProvider]: { fast: 'f', balanced: 'b', deep: 'd' } },
    });
    const run = await box.json(0, 'run', 'best-of-three', '--input', 'task=Tidy up');
    expect(
      mock
        .getRequests()
        .slice(0, 3)
        .map(({ body }) => body.model)
        .sort(),
    ).toEqual(['b', 'd', 'f']);
    expect([run.nodes.at(-1).output, git('worktree', 'list').split('\n').length]).toEqual([
      'Applied the changes of item 2 of "tries".',
      1,
    ]);
  },
);

test('refresh-data counts the changes to each file', async () => {
  const { box, git } = repository();
  box.write('a.txt', 'two\n');
  box.write('é b.txt', 'new\n');
  git('add', '.');
  git('commit', '-m', 'Go on');
  expect(JSON.parse((await box.json(0, 'run', 'refresh-data')).output)).toEqual([
    { file: 'a.txt', commits: 2, lines: 3 },
    { file: 'é b.txt', commits: 1, lines: 1 },
  ]);
});
