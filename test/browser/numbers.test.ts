import { test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { openApp } from './support.ts';

const ID = '1234567890123456789';

test('a number keeps its text from the start form to the board', async () => {
  const box = sandbox();
  const yaml = `name: exact
snapshot: exact
inputs: { id: { type: integer }, version: { type: number, default: 1.10, enum: [1.10, 1.20] } }
nodes: [{ id: a, bash: 'echo "[{\\"id\\": $TRAMLINE_INPUTS_id, \\"version\\": $TRAMLINE_INPUTS_version}]"' }]`;
  box.write('.tramline/workflows/exact.yaml', yaml);
  const { page, runIs } = await openApp(box, '/workflows/exact');
  await page.getByLabel('id', { exact: true }).fill(ID);
  await page.getByLabel('version').selectOption('1.20');
  await page.locator('[type="submit"]').click();
  await runIs('succeeded');
  await page.getByRole('link', { name: 'Board' }).click();
  for (const name of [ID, '1.20']) await page.getByRole('cell', { name, exact: true }).waitFor();
});
