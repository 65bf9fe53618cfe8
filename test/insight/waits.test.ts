import { expect, test } from 'vitest';
import { project } from './support.ts';

const NODES = [
  { id: 'nap', wait: '30d' },
  { id: 'green', depends_on: ['nap'], wait: { until_bash: 'false', every: '1m', deadline: '2h' } },
  { id: 'hear', depends_on: ['green'], wait: { event: 'done' }, timeout: '1w' },
  { id: 'pick', depends_on: ['hear'], ask: { message: 'Which?', options: ['a', 'b'], timeout: '1h', default: 'b' } },
  { id: 'say', depends_on: ['pick'], cancel: '$green.output.status $hear.output.payload.n $pick.output.decision' },
];

test('a case simulates time, and gives signals and answers or lets them run out', async () => {
  const signals = { hear: { n: 7 } };
  const report = await project().test(
    NODES,
    { signals, approvals: { pick: 'a' }, expect: { error: 'satisfied 7 a' } },
    { signals, shell: { green: { exitCode: 1 } }, expect: { error: 'expired 7 b' } },
    { expect: { status: 'failed', error: 'waiting for the event "done"' } },
    { signals, approvals: { pick: 'approve' }, expect: { error: 'has no option "approve"' } },
  );
  expect(report.files[0].cases.map(({ mismatches }) => mismatches)).toEqual([[], [], [], []]);
});

test('a case leaves asleep what nothing would ever wake', async () => {
  const nodes = [
    { id: 'poll', wait: { until_bash: 'false' } },
    { id: 'hear', wait: { event: 'done' } },
  ];
  const expected = { status: 'paused', nodes: { poll: 'paused', hear: 'paused' } };
  expect((await project().test(nodes, { shell: { poll: { exitCode: 1 } }, expect: expected })).ok).toBe(true);
});

test('a plan says what each node waits for, and counts none as a gate', async () => {
  const p = project();
  const { nodes } = await p.workflows.plan(p.save(NODES));
  expect(nodes.slice(0, 4).map(({ details }) => details.map(({ text }) => text).join('; '))).toEqual([
    'for 30d',
    'until until_bash passes, trying every 1m; goes on as expired after 2h',
    'for the event done; fails after 7d',
    'Which?; one of a, b; takes b after 1h',
  ]);
  expect([nodes[1].commands, nodes.filter(({ gate }) => gate)]).toEqual([[{ kind: 'until_bash', text: 'false' }], []]);
});

test('a sleeping run is explained, and once it has ended is written as a case that passes', async () => {
  const p = project();
  const id = await p.start([
    { id: 'hear', wait: { event: 'done' } },
    { id: 'pick', depends_on: ['hear'], ask: { message: 'Which?', options: '$hear.output.payload' } },
  ]);
  const { causes, next } = await p.runs.explain(id);
  expect(causes.map(({ text }) => text).join(' ')).toMatch(/paused until a signal comes.*waits for the event done/);
  expect(next.map(({ command }) => command)).toEqual([['signal', id, 'done']]);
  await p.settled(p.runs.signal(id, 'done', { payload: ['x', 'y'] }));
  await p.settled(p.runs.answer(id, { choose: ['y'], message: 'why not' }));
  const { files } = await p.workflows.test([(await p.runs.writeCase(id)).file]);
  expect(files[0].cases).toMatchObject([{ ok: true, status: 'succeeded', notes: [] }]);
});
