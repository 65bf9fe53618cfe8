import { expect, test } from 'vitest';
import { nodeOf } from '../../support/sandbox.ts';

const ASK = { id: 'ask', approval: 'Go?' };

export default function cases(open) {
  test('a ticket takes one answer, which may be repeated', async () => {
    const box = await open();
    const run = await box.run([ASK]);
    const [{ ticket }] = run.waiting;
    for (const _ of [1, 2]) expect((await box.approve(run, { ticket, message: 'yes' })).output).toBe('yes');
    await expect(box.approve(run, { ticket, approved: false })).rejects.toMatchObject({ kind: 'conflict' });
    expect((await box.runs.events(run.id)).filter(({ type }) => type === 'gate.answered')).toHaveLength(1);
  });

  test("a child's timeout holds after a gate", async () => {
    const box = await open();
    box.save({ name: 'slow', nodes: [ASK, { id: 'work', depends_on: ['ask'], bash: 'sleep 20' }] });
    const run = await box.run([{ id: 'call', workflow: 'slow', timeout: 2000 }]);
    expect(nodeOf(await box.approve(run), 'call').error).toContain('timed out after 2000 ms');
  });

  test('the floor of whoever answers joins the run for good', async () => {
    const box = await open();
    const run = await box.run([ASK, { ...ASK, id: 'again', depends_on: ['ask'] }]);
    box.write(`${box.home}/config.json`, { floor: { via: 'person' } });
    await box.approve(run, { via: 'terminal' });
    box.write(`${box.home}/config.json`, {});
    await expect(box.approve(run)).rejects.toMatchObject({ kind: 'forbidden' });
  });

  test("a paused run is cancelled though its project's configuration is broken", async () => {
    const box = await open();
    const { id } = await box.run([ASK]);
    box.write('.tramline/config.json', '{ broken');
    await box.runs.cancel(id, 'Enough.');
    const record = await box.runs.record(id);
    expect([record.status, record.error, record.interruption]).toEqual(['cancelled', 'Enough.', undefined]);
  });
}
