import { expect, test } from 'vitest';
import { cluster } from './cluster.ts';

test("a worker's credential, and that of the client who started the run, are masked for every client", async () => {
  const box = cluster();
  await box.worker('a', { env: { WORKER_TOKEN: 'plum-4471-orchard' } });
  const file = box.save([
    { id: 'a', bash: 'echo "$WORKER_TOKEN $ARGUMENTS"' },
    { id: 'b', depends_on: ['a'], bash: 'echo "$TRAMLINE_NODE_a_OUTPUT" >> "$TRAIL"; echo "$WORKER_TOKEN" >&2; false' },
  ]);
  const { id } = await box.withEnv({ MY_TOKEN: 'pear-8265-grove' }, () => box.json(1, 'run', file, 'pear-8265-grove'));
  expect(box.trail()).toEqual(['plum-4471-orchard pear-8265-grove']);
  const record = await box.json(0, 'status', id);
  expect(record.nodes[0].output).toBe('*** ***');
  expect(JSON.stringify([record, await box.events(id), await box.json(0, 'explain', id)])).not.toMatch(/4471|8265/);
});
