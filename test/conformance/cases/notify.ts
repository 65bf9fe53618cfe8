import { expect, test, vi } from 'vitest';
import { receiver } from '../../support/receiver.ts';

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

export default function cases(open) {
  /** Notes the gate, or else the run's status. Other cases' runs may share the worker. */
  const noting = (box, file) => ({
    notify: `record=$(cat); case $record in *'${box.dir}'*) status=\${record#*'"status":"'}
      echo "\${TRAMLINE_GATE:-\${status%%'"'*}}" >> '${box.outside(file)}';; esac`,
  });

  test('a gate notifies while another branch runs, and only once', async () => {
    const box = await open();
    box.configureWorker(noting(box, 'told'));
    box.save({ name: 'child', nodes: [{ id: 'inner', approval: 'Go?' }] });
    const run = await box.run([
      { id: 'ask', approval: 'Go?' },
      { id: 'work', bash: `until [ -s '${box.outside('told')}' ]; do sleep 0.05; done`, timeout: 20_000 },
      { id: 'call', depends_on: ['work'], workflow: 'child' },
    ]);
    const inner = run.waiting.find(({ id }) => id === 'inner').node;
    await eventually(() => expect(box.lines('told')).toEqual(['ask', inner]));
    await box.approve(run, { node: 'ask' });
    await box.approve(run);
    await eventually(() => expect(box.lines('told')).toEqual(['ask', inner, 'succeeded']));
  });

  test('the command is the one that is configured now', async () => {
    const box = await open();
    box.configureWorker(noting(box, 'old'));
    const run = await box.run([{ id: 'ask', approval: 'Go?' }]);
    await eventually(() => expect(box.lines('old')).toEqual(['ask']));
    box.configureWorker(noting(box, 'new'));
    await box.approve(run);
    await eventually(() => expect(box.lines('new')).toEqual(['succeeded']));
    expect(box.lines('old')).toEqual(['ask']);
  });

  test("a list's webhook gets a child's question and the run's failure, each with its link", async () => {
    const box = await open();
    const { url, bodies } = await receiver();
    box.configureWorker({ publicUrl: 'https://box.example', notify: [{ type: 'webhook', url }] });
    box.save({ name: 'child', nodes: [{ id: 'inner', approval: 'Go?' }] });
    const run = await box.run([
      { id: 'call', workflow: 'child' },
      { id: 'break', depends_on: ['call'], bash: 'echo the cause >&2; exit 1' },
    ]);
    await box.approve(run, { by: 'phone' });
    const link = `https://box.example/runs/${run.id}`;
    await eventually(() =>
      expect(bodies().filter((body) => body.run.id === run.id)).toMatchObject([
        { event: 'waiting', message: 'Go?', link },
        { event: 'failed', message: expect.stringContaining('the cause'), link, run: { status: 'failed' } },
      ]),
    );
    expect((await box.runs.gate(run.id, run.waiting[0].ticket)).answer.by).toBe('phone');
  });
}
