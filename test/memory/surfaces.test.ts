import { expect, test } from 'vitest';
import { serve } from '../server/support.ts';
import { EXECUTABLE, sandbox } from '../support/sandbox.ts';

const drafting = (content) => [{ id: 'a', bash: 'true', memory: { writeback: { content } } }];

test('the command line reviews, searches and explains, and a node cannot approve with it', async () => {
  const box = sandbox();
  await box.run(0, drafting('Clocks \x1b[8mdrift'));
  const [{ memoryId }] = await box.json(0, 'memory', 'list', '--status', 'pending');
  expect((await box.cli('memory', 'list')).stdout).toMatch(new RegExp(`^${memoryId}  pending  Clocks drift\n`));
  const inside = await box.run(1, [{ id: 'a', bash: `node ${EXECUTABLE} memory approve ${memoryId}` }]);
  expect(inside.error).toContain('cannot approve');

  const approved = await box.json(0, 'memory', 'approve', memoryId, '--content', 'Use UTC');
  expect(await box.json(0, 'memory', 'search', 'which', 'clock?')).toEqual([approved]);
  const { id } = await box.run(0, [{ id: 'a', bash: 'true', memory: { recall: { query: 'clock' } } }]);
  expect((await box.cli('explain', id, 'a')).stdout).toMatch(/"a" recalled for "clock"\n.*Clocks drift\n +Use UTC/);

  expect(await box.json(0, 'memory', 'add', 'By', 'hand')).toMatchObject({
    content: 'By hand',
    status: 'approved',
    run: null,
  });
  expect((await box.json(0, 'memory', 'reject', memoryId)).status).toBe('rejected');
  await box.json(0, 'memory', 'forget', memoryId);
  await box.json(4, 'memory', 'forget', memoryId);
  await box.json(2, 'memory', 'add', ' ');
});

test('HTTP does the same', async () => {
  const box = sandbox();
  await box.run(0, drafting('Clocks drift'));
  const server = await serve(box);
  const [{ memoryId }] = await server.get('/memory?status=pending');
  expect(await server.get('/memory/search?text=clock&pending=false')).toEqual([]);
  expect(await server.get('/memory/search?text=clock&pending=true')).toHaveLength(1);
  expect((await server.send(`/api/memory/${memoryId}/approve`, { method: 'POST' })).status).toBe(200);
  expect(await server.post(`/memory/${memoryId}/approve`, { summary: 'Time' })).toMatchObject({
    summary: 'Time',
    content: 'Clocks drift',
  });
  expect((await server.post(`/memory/${memoryId}/reject`)).status).toBe('rejected');
  await server.post('/memory', { content: 'x'.repeat(4097) }, 400);
  const added = await server.post('/memory', { content: 'By hand' }, 201);
  await server.send(`/api/memory/${memoryId}`, { method: 'DELETE' });
  expect(await server.get('/memory')).toEqual([added]);
  expect(await server.get(`/memory?project=${box.bin}`)).toEqual([]);
});
