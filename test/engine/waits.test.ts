import { afterEach, describe, expect, test, vi } from 'vitest';
import { parseInstant } from '../../src/engine/waits/times.ts';
import { load } from '../graph/support.ts';
import { inProcess, logs } from '../support/in-process.ts';
import { linearFlow, nodeOf, TRICKY } from '../support/sandbox.ts';

const [MINUTE, DAY] = [60_000, 86_400_000];
const outputOf = (run, id) => JSON.parse(nodeOf(run, id).output);

afterEach(() => vi.useRealTimers());

/** A sandbox in which nothing stays for a time, and the clock can be put forward. */
function sleeper() {
  const box = inProcess();
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true, advanceTimeDelta: 1 });
  async function move(act) {
    const { runs } = box.open();
    const handle = await act(runs);
    await handle.settled({ wait: false });
    return runs.record(handle.id);
  }
  return {
    ...box,
    move,
    start: (workflow, options) => move((runs) => runs.start(box.save(workflow), options)),
    skip: (ms) => vi.setSystemTime(Date.now() + ms),
    async wake({ id }, ms = 0) {
      vi.setSystemTime(Date.now() + ms);
      const { runs } = box.open();
      const { woken } = await runs.wake();
      for (const handle of woken) await handle.settled({ wait: false });
      return { ...(await runs.record(id)), woken: woken.length };
    },
  };
}

test.each([
  ['2030-01-31T09:00:00Z', '2030-01-31T09:00:00.000Z'],
  [' 2030-01-31 09:00+02:00\n', '2030-01-31T07:00:00.000Z'],
  ['2030-01-31T09:00:00.123456-0130', '2030-01-31T10:30:00.123Z'],
  ['2030-01-31T09:00:00', undefined],
  ['2030-02-30T09:00:00Z', undefined],
  ['2030-01-31', undefined],
  ['tomorrow', undefined],
])('the time %j', (text, time) => expect(parseInstant(text)).toBe(time && Date.parse(time)));

describe('a wait', () => {
  test('of months is not early, holds no slot, and is not counted as work', async () => {
    const box = sleeper();
    const nodes = [{ id: 'nap', wait: '13w' }, logs('beside'), logs('after', ['nap'])];
    const run = await box.start({ name: 'main', max_parallel: 1, nodes });
    expect([run.status, run.waiting, box.log()]).toEqual(['paused', [], 'beside']);
    const until = new Date(Date.parse(nodeOf(run, 'nap').startedAt) + 91 * DAY).toISOString();
    expect([run.sleeping, run.wakesAt]).toEqual([[{ node: 'nap', until, event: null, reason: null }], until]);
    expect((await box.wake(run, 90 * DAY)).woken).toBe(0);
    const ended = await box.wake(run, DAY);
    expect([ended.status, box.log()]).toEqual(['succeeded', 'beside after']);
    for (const waited of [ended.waitedMs, nodeOf(ended, 'nap').waitedMs, outputOf(ended, 'nap').waited_ms])
      expect(Math.round(waited / DAY)).toBe(91);
    expect(ended.criticalPathMs).toBeLessThan(DAY);
  });

  test("takes Archon's duration_ms and deadline_ms", async () => {
    const box = sleeper();
    const run = await box.start([
      { id: 'for', wait: { duration_ms: 10 * MINUTE } },
      { id: 'deadline', wait: { event: 'never', deadline_ms: 20 * MINUTE } },
    ]);
    const minutesTo = ({ until }) => Math.round((Date.parse(until) - Date.parse(run.startedAt)) / MINUTE);
    expect(run.sleeping.map(minutesTo)).toEqual([10, 20]);
    const ended = await box.wake(run, DAY);
    expect(['for', 'deadline'].map((id) => outputOf(ended, id).status)).toEqual(['satisfied', 'expired']);
  });

  test('is given the payload of --payload-file, which does not go with --payload', async () => {
    const box = inProcess();
    const { id } = await box.run([{ id: 'a', wait: { event: 'go' } }]);
    const signal = ['signal', id, 'go', '--payload-file', box.write('payload.json', { state: 'green' })];
    expect((await box.json(2, ...signal, '--payload', '1')).error).toContain('not both');
    expect(outputOf(await box.json(0, ...signal), 'a').payload).toEqual({ state: 'green' });
  });

  test('fails on text that is no time, and on a check that cannot run', async () => {
    const run = await inProcess().run([
      { id: 'at', bash: 'echo soon' },
      { id: 'time', depends_on: ['at'], wait: { until: '$at.output' } },
      { id: 'poll', wait: { until_bash: 'no-such-command' } },
      { id: 'denied', wait: { until_bash: 'touch plain; ./plain', deadline: '20s' } },
    ]);
    expect(nodeOf(run, 'time').error).toContain('"soon", which is not a time');
    expect(nodeOf(run, 'poll').error).toContain('no-such-command: command not found');
    expect(nodeOf(run, 'denied')).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('Permission denied'),
    });
  });

  test('polls with no trace in the journal, and no sooner for being woken by something else', async () => {
    const box = sleeper();
    const wait = { until_bash: 'echo check >> log; seq 100000; false', every: '1h', deadline: '1w' };
    const run = await box.start([
      { id: 'poll', wait },
      { id: 'gate', approval: 'Go?' },
    ]);
    const answered = await box.move((runs) => runs.answer(run.id, { approved: true }));
    expect([box.log(), answered.sleeping]).toEqual(['check', run.sleeping]);
    for (const _ of [1, 2]) expect((await box.wake(run, DAY)).seq).toBe(answered.seq);
    expect([box.log(), (await box.wake(run)).woken]).toEqual(['check check check', 0]);
    expect(box.exists(`${box.home}/runs/${run.id}/logs`)).toBe(false);
    expect(outputOf(await box.wake(run, 5 * DAY), 'poll').status).toBe('expired');
  });

  test('is not satisfied by a signal that comes after its deadline, which the next wait takes', async () => {
    const box = sleeper();
    const { id } = await box.start([
      { id: 'first', wait: { event: 'go', deadline: '1m' } },
      { id: 'second', depends_on: ['first'], wait: { event: 'go' } },
    ]);
    box.skip(2 * MINUTE);
    const run = await box.move((runs) => runs.signal(id, 'go'));
    expect(outputOf(run, 'first').status).toBe('expired');
    expect(outputOf(run, 'second')).toMatchObject({ status: 'satisfied', event: 'go', payload: null });
  });

  test('is left as it was by a payload that is too large', async () => {
    const box = inProcess();
    const { id, seq } = await box.run([{ id: 'hear', wait: { event: 'go' } }]);
    const { runs } = box.open();
    await expect(runs.signal(id, 'go', { payload: 'x'.repeat(2 ** 20) })).rejects.toThrow('the limit is 1 MiB');
    expect((await runs.record(id)).seq).toBe(seq);
  });

  test.each(['engine', 'agent'])('in a flow that the %s drives quotes its check, and can time out', async (drive) => {
    const box = inProcess();
    const flow = linearFlow('main', [
      { id: 'poll', type: 'wait', config: { until_bash: 'printf %s {{input.text}} > seen' } },
      { id: 'hear', type: 'wait', config: { event: 'go', timeout: '20ms' }, next: { ON: 'end', FAILURE: 'halt' } },
      { id: 'halt', type: 'stop', config: { message: '{{steps.poll.output.status}}' } },
    ]);
    const run = await box.run(flow, { drive, inputs: { text: TRICKY } });
    expect([run.status, run.error, box.read('seen')]).toEqual(['cancelled', 'satisfied', TRICKY]);
  });
});

test('a long retry delay pauses the run, and another process makes the attempt', async () => {
  const box = sleeper();
  const retry = { max_attempts: 1, delay_ms: 10 * MINUTE, on_error: 'all' };
  const run = await box.start([logs('flaky', [], 'test $(wc -l < log) = 2', { retry })]);
  expect([run.status, run.sleeping[0].reason]).toEqual(['paused', 'retry']);
  const ended = await box.wake(run, 10 * MINUTE);
  expect([ended.status, nodeOf(ended, 'flaky').attempts, box.log()]).toEqual(['succeeded', 2, 'flaky flaky']);
});

test("a child's timeout does not count a person's time, though a timer wakes the run meanwhile", async () => {
  const box = sleeper();
  box.save({ name: 'child', nodes: [{ id: 'gate', approval: 'Go?' }, logs('work', ['gate'])] });
  const call = { id: 'call', workflow: 'child', timeout: '1m' };
  const run = await box.start([call, { id: 'nap', wait: '1d' }, logs('after', ['nap'])]);
  expect((await box.wake(run, DAY)).status).toBe('paused');
  box.skip(DAY);
  expect((await box.move((runs) => runs.answer(run.id, { approved: true }))).status).toBe('succeeded');
});

test("a child's timeout that passed first fails it, though its timer has passed too by the time it is woken", async () => {
  const box = sleeper();
  box.save({ name: 'child', nodes: [{ id: 'nap', wait: '10m' }] });
  const run = await box.start([
    { id: 'call', workflow: 'child', timeout: '1m' },
    logs('after', ['call'], '', { trigger_rule: 'all_done' }),
  ]);
  const ended = await box.wake(run, DAY);
  expect(nodeOf(ended, 'call').error).toContain('timed out');
  const types = (await box.events(run)).map(({ type }) => type);
  expect(types[types.indexOf('run.paused') + 1]).toBe('run.continued');
});

test('a process that lacks a credential which is still needed neither wakes the run nor signals it', async () => {
  const box = sleeper();
  const nodes = [
    { id: 'wait', wait: { event: 'go', deadline: '1m' } },
    logs('use', ['wait'], 'test -n "$DEPLOY_TOKEN"'),
  ];
  const holder = box.open({ DEPLOY_TOKEN: 'a-long-secret-value' }).runs;
  const { id, settled } = await holder.start(box.save(nodes));
  await settled({ wait: false });
  box.skip(DAY);
  const { runs } = box.open();
  await expect(runs.signal(id, 'go')).rejects.toThrow('DEPLOY_TOKEN');
  expect(await runs.wake()).toMatchObject({
    woken: [],
    failed: [{ id, error: expect.stringContaining('DEPLOY_TOKEN') }],
  });
  await settled();
  expect((await runs.record(id)).status).toBe('succeeded');
});

test('an approval stands through a wait and a question below it', async () => {
  const box = inProcess();
  const run = await box.run([
    { id: 'gate', approval: 'Ship?' },
    { id: 'nap', depends_on: ['gate'], wait: '10ms' },
    {
      id: 'pick',
      depends_on: ['nap'],
      wait: { attention: 'Where?', form: 'select', options: [{ id: 'eu', value: { zone: 1 } }] },
    },
    logs('ship', ['pick'], 'echo $ZONE >> log', { irreversible: true, env: { ZONE: '$pick.output.value.zone' } }),
  ]);
  expect((await box.approve(run)).waiting[0].options).toEqual([{ id: 'eu', label: 'eu' }]);
  expect((await box.approve(run, { approved: undefined, choose: ['eu'] })).status).toBe('succeeded');
  expect(box.log()).toBe('ship 1');
});

test('of the children of a paused run, only one with no open gate at or below it is asleep', async () => {
  const box = sleeper();
  box.save({ name: 'asks', nodes: [{ id: 'g', approval: 'Go?' }] });
  box.save({ name: 'outer', nodes: [{ id: 'in', workflow: 'asks' }] });
  box.save({ name: 'sleeps', nodes: [{ id: 'w', wait: '1h' }] });
  const children = { a: 'asks', b: 'sleeps', c: 'outer' };
  const run = await box.start(Object.entries(children).map(([id, workflow]) => ({ id, workflow })));
  const { runs } = box.open();
  const records = await Promise.all(['', 'a[0]@1/', 'b[0]@1/', 'c[0]@1/'].map((scope) => runs.record(run.id, scope)));
  expect(records.map(({ asleep }) => asleep === true)).toEqual([false, false, true, false]);
});

describe('an answer', () => {
  test('that comes too late is refused though nothing was awake, and a resume asks again', async () => {
    const box = sleeper();
    const run = await box.start([{ id: 'gate', approval: { message: 'Go?', timeout: '1h' } }, logs('after', ['gate'])]);
    box.skip(DAY);
    await expect(box.approve(run)).rejects.toMatchObject({
      kind: 'conflict',
      message: expect.stringContaining('too late'),
    });
    expect(await box.open().runs.record(run.id)).toMatchObject({ waiting: [], sleeping: [{ reason: 'timeout' }] });
    const again = await box.resume(run);
    expect([again.waiting.length, box.log()]).toEqual([1, '']);
    expect((await box.approve(run)).status).toBe('succeeded');
  });

  const WHY = { id: 'q', ask: 'Why?' };

  test.each([
    ['a node', [WHY]],
    ['a step', linearFlow('main', [{ id: 'q', type: 'ask', config: { message: 'Why?' } }])],
    ['an include', [{ id: 'q', include: 'asks' }]],
    ['a child', [{ id: 'q', workflow: 'asks' }]],
  ])('to a question is not made up by --assume-done: %s', async (_, workflow) => {
    const box = inProcess();
    box.save({ name: 'asks', nodes: [WHY] });
    const run = await box.run(workflow);
    await box.open().runs.cancel(run.id);
    await expect(box.resume(run, { assumeDone: ['q'] })).rejects.toThrow('--assume-done cannot pass it');
    expect((await box.resume(run)).waiting).toHaveLength(1);
  });

  test.each(['include', 'workflow'])('that was given lets its %s be assumed done', async (kind) => {
    const box = inProcess();
    box.save({ name: 'asks', nodes: [WHY, logs('bad', ['q'], 'false')] });
    const run = await box.approve(await box.run([{ id: 'c', [kind]: 'asks' }]), { message: 'Because' });
    expect([run.status, (await box.resume(run, { assumeDone: ['c'] })).status]).toEqual(['failed', 'succeeded']);
  });

  test('to a question is text, or an option that approve and reject may name', async () => {
    const box = inProcess();
    const run = await box.run([
      { id: 'text', ask: 'Why?' },
      { id: 'form', wait: { attention: 'Go?', form: 'approval' } },
      { id: 'decide', approval: { message: 'Go?', decisions: [{ id: 'approve' }, { id: 'later', label: 'Later' }] } },
    ]);
    for (const node of ['text', 'decide']) await expect(box.reject(run, { node })).rejects.toThrow('still open');
    await box.approve(run, { node: 'text', message: TRICKY });
    await box.reject(run, { node: 'form' });
    const ended = await box.approve(run, { node: 'decide' });
    expect([ended.status, ...ended.nodes.map(({ output }) => JSON.parse(output))]).toEqual([
      'succeeded',
      { text: TRICKY },
      { decision: 'reject', text: '' },
      { decision: 'approve', text: '' },
    ]);
    expect(await box.events(run, 'gate.answered')).toEqual([]);
  });

  test.each([
    ['y', 'labelled'],
    ['x', 'unlabelled'],
  ])('of %s takes a flow along its %s transition', async (option, output) => {
    const box = inProcess();
    const end = (id) => ({ id, type: 'end', config: { summaryTemplate: id } });
    const { id } = await box.run({
      name: 'main',
      steps: [
        { id: 'start', type: 'start', next: 'a' },
        { id: 'a', type: 'ask', config: { message: 'Which?', options: ['x', 'y'] } },
        ...['unlabelled', 'labelled'].map(end),
      ],
      transitions: [
        { from: 'a', to: 'unlabelled' },
        { from: 'a', to: 'labelled', label: 'y' },
      ],
    });
    const { runs } = box.open();
    await (await runs.answer(id, { choose: [option] })).settled();
    expect((await runs.record(id)).output).toBe(output);
  });

  test('to a question never decides an approval, nor comes from a program where a person must give it', async () => {
    const box = inProcess();
    const run = await box.run([
      { id: 'gate', approval: 'Go?' },
      { id: 'pick', ask: { message: 'Why?', via: 'person' } },
    ]);
    const { runs } = box.open();
    for (const given of [{}, { choose: ['approve'] }, { approved: true, choose: ['approve'] }])
      await expect(runs.answer(run.id, { node: 'gate', ...given })).rejects.toMatchObject({ kind: 'usage' });
    await expect(runs.answer(run.id, { node: 'pick', message: 'x' })).rejects.toMatchObject({ kind: 'forbidden' });
  });
});

test.each(['[]', 'a, b', '[{"label": "A"}]', '["a", "a"]'])('the options %s fail their question', async (printed) => {
  const run = await inProcess().run([
    { id: 'find', bash: `echo '${printed}'` },
    { id: 'pick', depends_on: ['find'], ask: { message: 'Which?', options: '$find.output' } },
  ]);
  expect([run.status, nodeOf(run, 'pick').error]).toEqual(['failed', expect.stringContaining('Its "options"')]);
});

const SHIP = { id: 'ship', depends_on: ['a'], bash: 'true', irreversible: true };
const asks = (next, config = { options: ['x', 'y'] }) =>
  linearFlow('main', [{ id: 'a', type: 'ask', config: { message: 'Which?', ...config }, next }]);

test.each([
  [[{ id: 'a', wait: { for: '1m', event: 'go' } }], 'exactly one of'],
  [[{ id: 'a', wait: { deadline: '1m' } }], 'exactly one of'],
  [[{ id: 'a', wait: 'soon' }], 'must be a duration'],
  [[{ id: 'a', wait: { attention: 'Go?', duration_ms: 5 } }], 'cannot have "duration_ms"'],
  [[{ id: 'a', ask: { message: 'Which?', options: [] } }], 'empty list'],
  [[{ id: 'a', ask: { message: 'Which?', options: ['x'], timeout: '1m', default: 'y' } }], 'one of the options'],
  [[{ id: 'a', approval: { message: 'Go?', timeout: '1m', default: 'approve' } }], 'never given by time'],
  [[{ id: 'a', wait: { event: 'approved' } }, SHIP], 'irreversible'],
  [[{ id: 'a', ask: 'Go?' }, SHIP], 'irreversible'],
  [[{ id: 'a', approval: { message: 'Go?', decisions: ['approve'] } }, SHIP], 'irreversible'],
  [
    [
      { id: 'a', approval: { message: 'Go?', timeout: '1m' } },
      { ...SHIP, trigger_rule: 'all_done' },
    ],
    'irreversible',
  ],
  [asks({ x: 'end' }), 'no transition for: y'],
  [asks({ x: 'end', y: 'end', z: 'end' }), 'has no option "z"'],
  [asks({ x: 'end' }, {}), 'no single choice'],
])('%j is refused', async (workflow, message) => {
  const { diagnostics } = await load(workflow);
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  expect(errors.map((error) => error.message)).toEqual([expect.stringContaining(message)]);
});
