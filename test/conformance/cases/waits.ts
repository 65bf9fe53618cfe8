import { expect, test } from 'vitest';
import { nodeOf } from '../../support/sandbox.ts';

const GATE = { id: 'gate', approval: 'Go?' };
const outputOf = (run, id) => JSON.parse(nodeOf(run, id).output);

export default function cases(open) {
  test('timers, deadlines and polls end when they should, in a child too', async () => {
    const box = await open();
    const tries = box.outside('tries');
    box.save({ name: 'nap', nodes: [{ id: 'nap', wait: '300ms' }] });
    const run = await box.run([
      { id: 'child', workflow: 'nap' },
      { id: 'past', wait: { until: '2001-01-01T00:00:00+02:00' } },
      { id: 'never', wait: { event: 'never', deadline: '200ms' } },
      { id: 'poll', wait: { until_bash: `echo x | tee -a ${tries}; test $(wc -l < ${tries}) = 3`, every: '100ms' } },
    ]);
    expect([run.status, run.sleeping]).toEqual(['succeeded', []]);
    const statuses = ['child', 'past', 'never', 'poll'].map((id) => outputOf(run, id).status);
    expect(statuses).toEqual(['satisfied', 'satisfied', 'expired', 'satisfied']);
    expect(outputOf(run, 'child').waited_ms).toBeGreaterThanOrEqual(300);
    expect(box.lines('tries')).toHaveLength(3);
    const ofPoll = (await box.runs.events(run.id)).filter(({ node }) => node === 'poll').map(({ type }) => type);
    expect(ofPoll).toEqual(['node.started', 'wait.opened', 'wait.ended', 'node.ended']);
  });

  test('each signal is used once, oldest first, whether it comes early or late and however deep its wait', async () => {
    const box = await open();
    box.save({ name: 'inner', nodes: [{ id: 'hear', wait: { event: 'done' } }] });
    box.save({ name: 'outer', nodes: [{ id: 'inner', workflow: 'inner' }] });
    const { id } = await box.run([
      GATE,
      { id: 'first', depends_on: ['gate'], workflow: 'outer' },
      { id: 'second', depends_on: ['first'], wait: { event: 'done' } },
      { id: 'third', depends_on: ['second'], workflow: 'inner' },
    ]);
    const long = 'x'.repeat(40_000);
    await box.runs.signal(id, 'done', { payload: long, id: 'a' });
    await box.runs.signal(id, 'done', { payload: 'repeat', id: 'a' });
    await box.runs.signal(id, 'done', { payload: 2 });
    await expect(box.runs.signal(id, 'dnoe')).rejects.toMatchObject({ kind: 'usage' });
    const asleep = await box.approve({ id });
    expect([asleep.status, asleep.waiting]).toEqual(['paused', []]);
    expect(asleep.sleeping).toEqual([{ node: 'third[0]@1/hear', until: null, event: 'done', reason: null }]);
    const run = await box.runs.signal(id, 'done', { payload: { n: 3 }, id: 'c' });
    expect(['first', 'second', 'third'].map((node) => outputOf(run, node).payload)).toEqual([long, 2, { n: 3 }]);
    expect((await box.runs.signal(id, 'done', { id: 'c' })).seq).toBe(run.seq);
    await expect(box.runs.signal(id, 'done')).rejects.toMatchObject({ kind: 'conflict' });
  });

  test('a question in a child takes only its own options', async () => {
    const box = await open();
    const ask = { message: 'Which?', options: ['a', { id: 'b', label: 'B' }], multiple: true };
    box.save({ name: 'asks', nodes: [{ id: 'pick', ask }] });
    const { id, waiting } = await box.run([{ id: 'child', workflow: 'asks' }]);
    const options = [
      { id: 'a', label: 'a' },
      { id: 'b', label: 'B' },
    ];
    expect(waiting).toMatchObject([{ options, multiple: true }]);
    for (const wrong of [{ choose: ['c'] }, { approved: true }, {}])
      await expect(box.runs.answer(id, wrong)).rejects.toMatchObject({ kind: 'usage' });
    const run = await box.runs.answer(id, { choose: ['b', 'a'], message: 'both' });
    expect(JSON.parse(run.output)).toEqual({ decisions: ['b', 'a'], text: 'both' });
  });

  test('time fails an approval and never gives it, and a question takes its default', async () => {
    const box = await open();
    const run = await box.run([
      { id: 'gate', approval: { message: 'Go?', timeout: '300ms' } },
      { id: 'pick', ask: { message: 'Which?', options: ['a', 'b'], timeout: '300ms', default: 'b' } },
      { id: 'nap', wait: '1s' },
    ]);
    expect([run.status, nodeOf(run, 'gate').error]).toEqual(['failed', expect.stringContaining('timed out')]);
    expect(outputOf(run, 'pick')).toEqual({ decision: 'b', text: '' });
    const [{ ticket }] = (await box.runs.events(run.id)).filter(({ type }) => type === 'gate.opened');
    await expect(box.approve(run, { ticket })).rejects.toMatchObject({ kind: 'conflict' });
  });

  test('a poll in a child outlasts many checks, and its question takes an answer within its time', async () => {
    const box = await open();
    const tries = box.outside('tries');
    const poll = {
      id: 'poll',
      wait: { until_bash: `echo x >> ${tries}; test $(wc -l < ${tries}) = 12`, every: '20ms' },
    };
    box.save({
      name: 'polls',
      nodes: [poll, { id: 'why', depends_on: ['poll'], ask: { message: 'Why?', timeout: '25s' } }],
    });
    const { id, waiting } = await box.run([{ id: 'child', workflow: 'polls' }]);
    expect([waiting.length, box.lines('tries').length]).toEqual([1, 12]);
    expect((await box.runs.answer(id, { message: 'So.' })).output).toBe('{"text":"So."}');
  });

  test("a child's timeout counts the time that it sleeps", async () => {
    const box = await open();
    box.save({ name: 'deaf', nodes: [{ id: 'hear', wait: { event: 'never' } }] });
    const run = await box.run([{ id: 'call', workflow: 'deaf', timeout: '500ms' }]);
    expect(nodeOf(run, 'call').error).toContain('timed out after 500 ms');
  });

  test('a sleeping run is cancelled, and keeps its unused signal for a resume', async () => {
    const box = await open();
    const { id } = await box.run([
      { id: 'a', wait: { event: 'a' } },
      { id: 'b', depends_on: ['a'], wait: { event: 'b' } },
    ]);
    await box.runs.signal(id, 'b', { payload: 'kept' });
    await box.runs.cancel(id);
    expect(await box.runs.record(id)).toMatchObject({ status: 'cancelled', sleeping: [] });
    expect((await box.runs.resume(id)).sleeping).toMatchObject([{ node: 'a' }]);
    expect(outputOf(await box.runs.signal(id, 'a'), 'b').payload).toBe('kept');
  });
}
