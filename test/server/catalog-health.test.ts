import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { catalogHealth } from '../../src/server/catalog-health.ts';
import { inProcess } from '../support/in-process.ts';

test('the catalog says which workflows have errors, and what the others lack to run here', async () => {
  const box = inProcess();
  box.save({ name: 'fine', nodes: [{ id: 'a', bash: 'true' }] });
  box.save({ name: 'asks', nodes: [{ id: 'a', prompt: 'Hello.' }] });
  box.save({ name: 'needs', nodes: [{ id: 'a', runtime: 'uv', script: 'print(1)' }] });
  box.save({ name: 'broken', nodes: [{ id: 'a', depends_on: ['b'], prompt: 'Hello.' }] });
  const { workflows } = box.open();
  const own = (await workflows.list()).filter(({ scope }) => scope === 'project');
  const health = await catalogHealth(workflows, own);
  expect(health.workflows.map(({ file, errors, lacks }) => [basename(file, '.yaml'), errors, lacks])).toEqual([
    ['asks', 0, 'agent'],
    ['broken', 1, null],
    ['fine', 0, null],
    ['needs', 0, 'other'],
  ]);
});
