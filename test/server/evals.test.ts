import { expect, test } from 'vitest';
import { evaluated } from '../eval/support.ts';
import { eventually, serve } from './support.ts';

test("a published workflow's evaluation is started, resumed and read over HTTP, and no path or draft is taken", async () => {
  const box = evaluated();
  await box.model([{ text: 'ok', usage: { cost: 1 } }]);
  const nodes = [{ id: 'a', prompt: 'Go' }];
  box.save(nodes);
  const file = box.file({ cases: [{}] });
  const server = await serve(box);
  const { id } = await server.post('/evals', { workflow: 'main', repeat: 2, maxCostUsd: 1 }, 202);
  const status = async () => (await server.get(`/evals/${id}`)).status;
  await eventually(status).toBe('stopped');
  await server.post(`/evals/${id}/resume`, {}, 202);
  await eventually(status).toBe('finished');
  expect(await server.get('/evals?workflow=main')).toMatchObject([{ id, costUsd: 2, variants: [{ passed: 2 }] }]);
  expect([await server.get('/evals?workflow=hello'), await server.get('/runs')]).toEqual([[], []]);

  await server.post('/evals', { workflow: file }, 404);
  box.save({ name: 'fresh', status: 'draft', nodes });
  box.file({ variants: { other: { workflow: 'fresh' } }, cases: [{}] });
  await server.post('/evals', { workflow: 'main' }, 403);
});
