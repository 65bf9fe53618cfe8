// A run's page shows the visit that was chosen, and nothing that has gone stale.
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually, untilExists } from '../server/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { doubleClick, openApp } from './support.ts';

test('an earlier visit has its own status and explanation, and its own bar', async () => {
  const box = sandbox();
  const members = [
    { id: 'try', bash: 'echo x >> n; [ $(wc -l < n) != 2 ] || { echo second broke >&2; exit 1; }' },
    { id: 'other', bash: 'true' },
    { id: 'note', depends_on: ['try', 'other'], trigger_rule: 'one_success', bash: 'true' },
  ];
  const loop_group = { until_bash: '[ $(wc -l < n) = 3 ]', max_iterations: 3, nodes: members };
  const { id } = await box.run(0, [{ id: 'loop', loop_group }]);
  const { page, panel } = await openApp(box, `/runs/${id}/explanation?node=loop__try`);
  await panel.getByLabel('Visit').selectOption('2');
  await panel.locator('header').getByText('failed').waitFor();
  await page.getByRole('region', { name: 'Why: loop__try' }).getByText('second broke').waitFor();
  await page.goto(`/runs/${id}/explanation?node=loop__note&visit=2`);
  await page.getByText('It ran after "loop__try" failed').waitFor();

  await page.getByRole('link', { name: 'Timeline' }).click();
  const rows = page.getByRole('region', { name: 'Timeline' }).getByRole('button', { name: /loop__try/ });
  await eventually(() => rows.count()).toBe(3);
  await rows.filter({ has: page.getByRole('img', { name: 'failed' }) }).click();
  await panel.getByRole('alert').getByText('second broke').waitFor();
});

test('a fan-out counts its children, puts a failed one first with its item, and lists them all after a resume', async () => {
  const box = sandbox();
  box.save({ name: 'kid', nodes: [{ id: 'a', bash: 'echo x >> ran; [ $ARGUMENTS != host-66 ] || [ -e fixed ]' }] });
  const items = JSON.stringify(Array.from({ length: 70 }, (_, i) => `host-${(i + 67) % 70}`));
  const { id } = await box.run(1, [{ id: 'each', workflow: 'kid', fan_out: { items, max_parallel: 1 } }]);
  const { page, server, panel, button, node, runIs } = await openApp(box, `/runs/${id}`);
  const children = panel.getByRole('region', { name: 'Child runs' });
  await children.getByText('1 failed, 69 succeeded').waitFor();
  expect(await children.getByRole('link').first().textContent()).toBe('kid [69]host-66');
  await node('each').getByText('1 of 70 runs failed').waitFor();

  await doubleClick(button('Resume'));
  await button('Resume').click({ trial: true });
  expect((await server.get(`/runs/${id}/node?node=each`)).visits).toHaveLength(2);
  expect(await page.getByRole('dialog').count()).toBe(0);
  box.write('fixed', '');
  await button('Resume').click();
  await runIs('succeeded');
  await children.getByText('70 succeeded').waitFor();
  await panel.getByLabel('Visit').selectOption('1');
  await children.getByText('1 failed, 69 succeeded').waitFor();
});

test('a quick resume from elsewhere renews the error, the log, the explanation and a picture', async () => {
  const box = sandbox();
  const bash = 'cp chart.png "$ARTIFACTS_DIR"; [ -e fixed ] || { echo old trouble >&2; exit 1; }; echo all well';
  box.write('chart.png', 'not yet a picture');
  const { id } = await box.run(1, [{ id: 'draw', bash }]);
  const { page, log, runIs } = await openApp(box, `/runs/${id}/explanation`);
  const pictures = await page.context().newPage();
  await pictures.goto(`/runs/${id}/artifacts`);
  const width = () => pictures.getByRole('img', { name: 'chart.png' }).evaluate((image) => image.naturalWidth);
  expect(await width()).toBe(0);
  await log.getByText('old trouble').waitFor();

  writeFileSync(`${box.dir}/chart.png`, await page.screenshot({ clip: { x: 0, y: 0, width: 7, height: 7 } }));
  box.write('fixed', '');
  await box.json(0, 'resume', id);
  await runIs('succeeded');
  await log.getByText('all well').waitFor();
  await eventually(() => page.getByText('old trouble').count()).toBe(0);
  await eventually(width).toBe(7);
});

test('while a node runs its artifacts appear, and its log follows again after scrolling back down', async () => {
  const box = sandbox();
  box.save([
    {
      id: 'work',
      bash: `seq 30000; ${untilExists('file')}; echo early > "$ARTIFACTS_DIR/early.txt"
        ${untilExists('more')}; seq 30000; echo the newest line; ${untilExists('never')}`,
    },
  ]);
  const { page, server, log } = await openApp(box, '/runs');
  const id = await server.start('main');
  await page.goto(`/runs/${id}/artifacts`);
  await log.getByText('30000').waitFor();
  box.write('file', '');
  await page.getByText('early.txt').waitFor();

  const held = page.waitForResponse(/output\?.*offset=\d/);
  await log.evaluate((element) => element.scrollTo(0, 0));
  await held;
  box.write('more', '');
  await eventually(async () => (await server.get(`/runs/${id}/output?node=work&offset=-20`)).text).toContain('newest');
  expect(await log.textContent()).not.toContain('newest');
  await log.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await log.getByText('the newest line').waitFor();
  await server.post(`/runs/${id}/cancel`);
});

test('a server that hangs is reported, until it answers again', async () => {
  const { page, server } = await openApp(sandbox(), '/runs');
  await page.getByText('No runs yet').waitFor();
  server.child.kill('SIGSTOP');
  await page.getByText('Reconnecting to the server').waitFor();
  server.child.kill('SIGCONT');
  await page.getByText('Reconnecting to the server').waitFor({ state: 'detached' });
});
