import { expect, test } from 'vitest';
import { cluster } from './cluster.ts';

test('what one worker drafts, a person approves from another machine, and a third recalls', async () => {
  const box = cluster();
  box.publish();
  const first = await box.worker('a');
  await box.run(0, [{ id: 'a', bash: 'echo "clocks, by $WORKER"', memory: { writeback: { content: '$a.output' } } }]);
  first.kill('SIGTERM');
  const [{ memoryId }] = await box.json(0, 'memory', 'list', '--status', 'pending');
  await box.json(0, 'memory', 'approve', memoryId);
  await Promise.all([first.done, box.worker('b')]);
  const asked = await box.run(0, [{ id: 'a', bash: 'echo "$WORKER"', memory: { recall: { query: 'clock' } } }]);
  expect(asked).toMatchObject({ output: 'b', nodes: [{ recalled: { entries: [{ content: 'clocks, by a' }] } }] });
  expect(await box.locally(() => box.json(0, 'memory', 'list'))).toEqual([]);
});
