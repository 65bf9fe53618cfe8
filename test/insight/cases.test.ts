import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { CHILD, FIX_ANSWERS, FIX_FLOW, fanOut, project } from './support.ts';

const mismatchesOf = (report) => report.files.flatMap(({ cases }) => cases.flatMap(({ mismatches }) => mismatches));

const TRIAGE = [
  { id: 'kind', prompt: 'BUG or IDEA?' },
  { id: 'fix', depends_on: ['kind'], when: "$kind.output == 'BUG'", bash: 'touch ran; echo real' },
];

const SHIP = [
  { id: 'notes', prompt: 'Notes' },
  { id: 'ask', depends_on: ['notes'], approval: { message: 'Go?', on_reject: { rerun: 'notes' } } },
  { id: 'ship', depends_on: ['ask'], irreversible: true, bash: 'touch ran' },
];

test('every starter is strictly valid, and its cases pass and reach all of it', async () => {
  const p = project();
  const starters = readdirSync('starters').filter((file) => !/\.(test|eval)\./.test(file));
  expect(await p.workflows.validate([resolve('starters')], { strict: true })).toEqual({ ok: true, diagnostics: [] });
  const report = await p.workflows.test([resolve('starters')]);
  expect(mismatchesOf(report)).toEqual([]);
  expect(report.diagnostics).toEqual([]);
  expect(report.files.map(({ workflow }) => `${workflow}.yaml`).sort()).toEqual(starters.sort());
  expect(report.files.flatMap(({ cases }) => cases.flatMap(({ notes }) => notes))).toEqual([]);
  expect(report.coverage.flatMap((each) => [...each.unreachedNodes, ...each.unreachedBranches])).toEqual([]);
});

test('a case runs no command and stores no run, and what it missed is reported', async () => {
  const p = project();
  const report = await p.test(
    TRIAGE,
    { answers: { kind: 'BUG' }, shell: { fix: { stdout: 'stub\n' } }, expect: { output: 'stub' } },
    { answers: { kind: 'BUG' } },
  );
  expect(report).toMatchObject({ ok: true, passed: 2 });
  expect(report.files[0].cases[1].notes).toEqual([expect.stringMatching(/want of a stub.*: fix/)]);
  expect(report.coverage).toMatchObject([
    { unreachedNodes: [], unreachedBranches: [{ node: 'fix', branch: 'when false' }] },
  ]);
  expect(p.exists('ran')).toBe(false);
  expect(await p.runs.list()).toEqual([]);
  expect((await p.test(TRIAGE, { answers: { kind: 'BUG' }, real: ['fix'], expect: { output: 'real' } })).ok).toBe(true);
  expect(p.exists('ran')).toBe(true);
});

test('each kind of expectation can fail, and says why and where', async () => {
  const p = project();
  const expectation = { status: 'failed', output: 'IDEA\nmore', error: 'boom', nodes: { fix: 'succeeded' } };
  const report = await p.test(TRIAGE, { answers: { kind: 'IDEA' }, expect: expectation });
  expect(report).toMatchObject({ ok: false, failed: 1, coverage: [{ unreachedNodes: ['fix'] }] });
  const mismatches = mismatchesOf(report);
  expect(mismatches).toMatchObject([
    { what: 'status', expected: 'failed', actual: 'succeeded' },
    { what: 'output', patch: expect.stringContaining('-more') },
    { what: 'error', actual: null },
    { what: 'nodes.fix', actual: 'skipped', why: expect.stringContaining('"IDEA"') },
  ]);
  expect(p.read(report.files[0].file).split('\n')[mismatches[3].line - 1]).toContain('"fix": "succeeded"');
  expect((await p.test(TRIAGE, {})).files[0].cases).toMatchObject([
    { ok: false, notes: [expect.stringMatching(/reply.*kind/)] },
  ]);
});

test('gates are answered in turn, or left open, and an irreversible node takes its stub', async () => {
  const p = project();
  const answers = { notes: 'Text' };
  const report = await p.test(
    SHIP,
    {
      answers,
      approvals: { ask: [{ reject: 'Shorter' }, 'approve'] },
      shell: { ship: { stdout: { v: 1 } } },
      expect: { output: { v: 1 } },
    },
    { answers, approvals: { ask: 'reject' }, expect: { status: 'cancelled', nodes: { ship: 'pending' } } },
    { answers, approvals: { ask: 'reject' }, expect: { status: 'cancelled', nodes: { ship: 'skipped' } } },
    { answers, expect: { status: 'paused', nodes: { ask: 'paused' } } },
  );
  expect(mismatchesOf(report)).toEqual([]);
  expect(p.exists('ran')).toBe(false);
});

test('retries take no real time, and replies, schemas and command files are treated as in a run', async () => {
  const p = project();
  p.write('.tramline/commands/use.md', 'Use $pick.output.n');
  const schema = { type: 'object', required: ['n'], properties: { n: { type: 'number' } } };
  const nodes = [
    { id: 'fetch', bash: 'true', output_schema: schema, retry: { max_attempts: 2, delay_ms: 60_000, on_error: 'all' } },
    { id: 'pick', depends_on: ['fetch'], prompt: 'Pick', output_schema: schema },
    { id: 'use', depends_on: ['pick'], command: 'use' },
  ];
  const shell = { fetch: [{ exitCode: 1 }, { stdout: 'not JSON' }, { stdout: '{"n":1}' }] };
  const report = await p.test(
    nodes,
    { shell, answers: { pick: ['Prose', { n: 2 }], use: 'Used' }, expect: { output: 'Used' } },
    { shell, answers: { pick: { n: 'two' } }, expect: { error: 'not acceptable', nodes: { use: 'skipped' } } },
    { shell, answers: { pick: { $error: 'Quota' } }, expect: { error: 'Quota' } },
  );
  expect(mismatchesOf(report)).toEqual([]);
});

test('flows and children are stubbed, checked and counted by name or by path', async () => {
  const p = project();
  const flow = await p.test(FIX_FLOW, {
    answers: FIX_ANSWERS,
    approvals: { ask: 'approve' },
    expect: { output: 'Did two', nodes: { Triage: 'succeeded', quit: 'skipped' } },
  });
  expect(flow).toMatchObject({
    ok: true,
    coverage: [{ unreachedNodes: ['quit'], unreachedBranches: [{ node: 'triage', branch: 'QUIT' }] }],
  });
  p.save(CHILD);
  const shell = { send: { stdout: 'ok' }, 'each[1]/send': { exitCode: 1 } };
  const nodes = { 'each[0]/send': 'succeeded', 'each[1]/send': 'failed', 'each/send': 'succeeded' };
  const report = await p.test(fanOut(['a', 'b'], 'all_done'), { shell, expect: { nodes } });
  expect(mismatchesOf(report)).toMatchObject([{ what: 'nodes.each/send', actual: 'failed' }]);
  expect(report.coverage.map(({ workflow }) => workflow)).toEqual(['main', 'child']);
});

test.each([
  ['expect: { nodes: { shipp: succeeded } }', 'unknown-node', 24, 'Did you mean "ship"'],
  ['expect: { nodes: { constructor: skipped } }', 'unknown-node', 24, 'has no node'],
  ['shell: { nope: {} }', 'unknown-node', 14, 'It has notes, ask, ship'],
  ['expcet: { status: failed }', 'unknown-key', 5, 'Did you mean "expect"'],
  ['expect: { status: passed }', 'invalid-value', 23, 'one of succeeded'],
  ['shell: { ship: { exitcode: 1 } }', 'unknown-key', 22, '"exitCode"'],
  ['approvals: { ask: yes }', 'invalid-value', 23, 'approve, reject or wait'],
  ['real: [ship]', 'real-irreversible', 12, 'irreversible'],
])('a broken case is refused at its place: %s', async (text, code, column, words) => {
  const p = project();
  p.save(SHIP);
  p.write('.tramline/workflows/main.test.yml', `\uFEFFworkflow: main\r\ncases:\r\n  - ${text}\r\n`);
  await expect(p.workflows.test([])).rejects.toMatchObject({
    kind: 'invalid',
    diagnostics: [{ code, line: 3, column, message: expect.stringContaining(words) }],
  });
});

test('a test file is found by its workflow, and having none is not a pass', async () => {
  const p = project({ API_TOKEN: 'hunter2hunter2' });
  await expect(p.workflows.test([])).rejects.toMatchObject({ kind: 'not-found' });
  p.save([{ id: 'say', bash: 'echo "$API_TOKEN"' }], 'some where');
  p.write('some where/main.test.yaml', { workflow: 'main', cases: [{ real: 'say', expect: { output: '' } }] });
  for (const target of ['some where', 'some where/main.yaml'])
    expect(mismatchesOf(await p.workflows.test([target]))).toMatchObject([{ actual: '***' }]);
  const orphan = p.write('x.test.yaml', { workflow: 'gone', cases: [{}] });
  await expect(p.workflows.test([orphan])).rejects.toMatchObject({
    diagnostics: [{ code: 'unknown-workflow', line: 2 }],
  });
});
