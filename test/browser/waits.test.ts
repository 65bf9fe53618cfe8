import { expect, test } from 'vitest';
import { nodeOf, sandbox } from '../support/sandbox.ts';
import { openApp } from './support.ts';

test('questions are answered on their cards, and a sleeping run says what it waits for', async () => {
  const box = sandbox();
  const options = ['patch', { id: 'rewrite', label: 'Rewrite <b>it</b>' }];
  const { id } = await box.run(3, [
    { id: 'pick', ask: { message: 'Which fix?', options, timeout: '1d', default: 'patch' } },
    { id: 'some', ask: { message: 'Which hosts?', options: ['eu', 'us', 'ap'], multiple: true } },
    { id: 'why', ask: 'Why now?' },
    { id: 'deployed', depends_on: ['pick', 'some', 'why'], wait: { event: 'deploy.done' }, timeout: '2h' },
  ]);
  const { page, server, button, card, runIs } = await openApp(box, '/inbox');
  await card('Which fix?').getByLabel('Rewrite <b>it</b>').check();
  for (const host of ['eu', 'ap']) await card('Which hosts?').getByLabel(host, { exact: true }).check();
  await card('Why now?').getByLabel('Answer').fill('It broke');
  await page.goto(`${server.url}/runs`);
  await page.goBack();
  await page.reload();
  expect(await card('Which hosts?').getByLabel('eu', { exact: true }).isChecked()).toBe(true);
  for (const question of ['Which fix?', 'Which hosts?', 'Why now?']) {
    await button('Send answer', card(question)).click();
    await card(question).getByText('You answered this.').waitFor();
  }
  const run = await server.get(`/runs/${id}`);
  expect(['pick', 'some', 'why'].map((node) => JSON.parse(nodeOf(run, node).output))).toEqual([
    { decision: 'rewrite', text: '' },
    { decisions: ['eu', 'ap'], text: '' },
    { text: 'It broke' },
  ]);

  await page.goto(`${server.url}/runs`);
  await page.getByText('Asleep until').click();
  await page.getByRole('note').getByText('waits for the event deploy.done, until').waitFor();
  await page.locator('.station', { hasText: 'deployed' }).getByText('Asleep').waitFor();
  await server.post(`/runs/${id}/signal`, { event: 'deploy.done' });
  await runIs('succeeded');
});
