import { expect, test } from 'vitest';
import { receiver } from '../support/receiver.ts';
import { cluster, eventually } from './cluster.ts';

test('a worker retries a notification, and its successor in the same home sends what it left', async () => {
  const box = cluster();
  const { url, requests, bodies } = await receiver((_, count) => [503, undefined, 200][Math.min(count, 3) - 1]);
  const config = { notify: [{ type: 'webhook', url }] };
  const worker = await box.worker('a', { config });
  const { id } = await box.run(3, [{ id: 'ask', approval: 'Go?' }]);
  await eventually(() => expect(requests).toHaveLength(2));
  worker.kill('SIGKILL');
  await worker.done;
  box.withEnv({ TRAMLINE_HOME: `${box.root}/home-a` }, () => box.spawn('worker'));
  await eventually(() => expect(requests).toHaveLength(3));
  expect(bodies()).toMatchObject(Array(3).fill({ event: 'waiting', run: { id } }));
  expect(new Set(requests.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
});
