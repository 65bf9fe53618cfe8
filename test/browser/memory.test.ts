import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { openApp } from './support.ts';

test('a person edits, approves, rejects, adds and forgets entries, and sees what a node recalled', async () => {
  const box = sandbox();
  const markup = '<img src=x onerror=alert(1)> **clocks** drift';
  const drafts = { Clocks: markup, Wrong: 'Skip the tests' };
  await box.run(
    0,
    Object.entries(drafts).map(([summary, content]) => ({
      id: summary,
      bash: 'true',
      memory: { writeback: { summary, content } },
    })),
  );
  const { page, button, panel } = await openApp(box, '/memory');
  const entry = (summary) => page.getByRole('region', { name: `Entry: ${summary}` });
  await entry('Clocks').getByText(markup).waitFor();
  await button('Edit', entry('Clocks')).click();
  await page.getByLabel('Content').fill('Use UTC');
  await page.reload();
  await button('Save and approve').click();
  await button('Reject', entry('Wrong')).click();
  await page.getByText('Nothing to review').waitFor();

  await button('Add an entry').click();
  await page.getByLabel('Content').fill('By hand');
  await button('Add and approve').click();
  await entry('By hand').waitFor();
  await page.getByRole('searchbox').fill('which hands?');
  await entry('Clocks').waitFor({ state: 'detached' });
  await button('Forget', entry('By hand')).click();
  await button('Forget it').click();
  await page.getByText('would find nothing').waitFor();
  const entries = await box.json(0, 'memory', 'list');
  expect(entries.map(({ status, content }) => `${status} ${content}`).sort()).toEqual([
    'approved Use UTC',
    'rejected Skip the tests',
  ]);

  const { id } = await box.run(0, [{ id: 'a', bash: 'true', memory: { recall: { query: 'clock' } } }]);
  await page.goto(`/runs/${id}?node=a`);
  await panel.getByRole('region', { name: 'Recalled' }).getByText('Clocks').click();
  await panel.getByText('Use UTC').waitFor();
});
