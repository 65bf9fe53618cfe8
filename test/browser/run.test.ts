import { expect, test } from 'vitest';
import { GATED, untilExists } from '../server/support.ts';
import { linearFlow, nodeOf, sandbox } from '../support/sandbox.ts';
import { openApp } from './support.ts';

test('start from the form, watch the output, reload mid-run and approve', async () => {
  const box = sandbox();
  const bash = `echo "building $TRAMLINE_INPUTS_version for $TRAMLINE_INPUTS_channel"
    ${untilExists('more')}; echo halfway; ${untilExists('go')}; echo built`;
  const inputs = { version: { required: true }, channel: { enum: ['beta', 'stable'], default: 'beta' } };
  box.save({ name: 'ship', inputs, nodes: [{ id: 'notes', bash }, ...GATED.slice(1)] });
  const { page, server, log, button, node, runIs } = await openApp(box, '/workflows');

  await page.getByRole('link', { name: /^graph ship/ }).click();
  await node('confirm').click();
  await page.getByRole('list', { name: 'Plan of ship' }).getByText('Publish $notes.output?').waitFor();
  await page.getByLabel('version').fill('2.0');
  await page.getByLabel('channel').selectOption('stable');
  await button('Start run').click();
  await node('notes', 'running').waitFor();
  await log.getByText('building 2.0 for stable').waitFor();

  await page.reload();
  await log.getByText('building 2.0 for stable').waitFor();
  box.write('more', '');
  await log.getByText('halfway').waitFor();
  expect(await log.textContent()).toBe('building 2.0 for stable\nhalfway\n');

  box.write('go', '');
  await node('confirm', 'paused').waitFor();
  const gate = page.getByRole('region', { name: 'Approval: confirm' });
  await gate.getByLabel('Comment').fill('looks right');
  await button('Approve', gate).click();
  await runIs('succeeded');
  await log.getByText('sent: looks right').waitFor();
  const record = await server.get(new URL(page.url()).pathname);
  expect(nodeOf(record, 'confirm').answer.via).toBe('browser');
});

test('a failure and a skip say why; resume and run again repeat only what they should', async () => {
  const box = sandbox();
  const nodes = [
    { id: 'fetch', bash: 'echo x >> fetched' },
    { id: 'check', depends_on: ['fetch'], bash: '[ -e fixed ] || { echo "no such table" >&2; exit 3; }' },
    { id: 'report', depends_on: ['check'], bash: 'wc -l < fetched | tr -d " " | sed "s/^/fetches: /"' },
  ];
  const { id } = await box.run(1, nodes);
  const { page, panel, log, button, node, runIs } = await openApp(box, `/runs/${id}`);
  await panel.getByRole('alert').getByText('no such table').waitFor();
  await node('report', 'skipped').click();
  await panel.getByRole('link', { name: 'See check' }).waitFor();
  await page.getByRole('link', { name: 'Explanation' }).click();
  await page.getByRole('region', { name: 'Why: report' }).getByText('no such table').waitFor();
  await page.getByRole('link', { name: 'Graph' }).click();

  box.write('fixed', '');
  box.save(nodes.with(0, { id: 'fetch', bash: 'echo y >> fetched' }));
  await button('Resume').click();
  await page
    .getByRole('note')
    .getByText(/fetch.*edited/)
    .waitFor();
  await runIs('succeeded');
  await log.getByText('fetches: 1').waitFor();

  await node('fetch').click();
  await button('Run again from here').click();
  await button('Run again', page.getByRole('dialog')).click();
  await panel.getByLabel('Visit').waitFor();
  await node('report').click();
  await log.getByText('fetches: 2').waitFor();
});

test('resuming past an irreversible node asks what became of it', async () => {
  const box = sandbox();
  const { id } = await box.run(3, [
    GATED[0],
    GATED[1],
    { ...GATED[2], bash: 'echo x >> sent; exit 1', irreversible: true },
  ]);
  await box.json(1, 'approve', id);
  const { page, button, runIs } = await openApp(box, `/runs/${id}`);
  await button('Resume').click();
  const dialog = page.getByRole('dialog');
  expect(await dialog.getByRole('alert').textContent()).toMatch(/^[^-]*irreversible[^-]*$/);
  await dialog.getByLabel(/publish is irreversible/).selectOption('assumeDone');
  await button('Resume', dialog).click();
  await runIs('succeeded');
  expect(box.read('sent')).toBe('x\n');
});

test("another process's run is followed and cancelled by keyboard alone", async () => {
  const box = sandbox();
  box.save([
    { id: 'first', bash: 'echo one' },
    { id: 'forever', depends_on: ['first'], bash: untilExists('never') },
  ]);
  const { page, log, node, button, runIs } = await openApp(box, '/');
  await page.getByText('No runs yet').waitFor();
  const owner = box.spawn('run', 'main');
  async function tabTo(target) {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
      expect(presses).toBeLessThan(60);
      await page.keyboard.press('Tab');
    }
    await page.keyboard.press('Enter');
  }
  await tabTo(page.getByRole('list', { name: 'Runs' }).getByRole('link'));
  await node('forever', 'running').waitFor();
  await tabTo(node('first'));
  await log.getByText('one').waitFor();
  await tabTo(button('Cancel run'));
  await page.getByRole('dialog').waitFor();
  await page.keyboard.type('wrong branch\n');
  await runIs('cancelled');
  expect((await owner.done).code).toBe(1);
  expect((await box.json(0, 'status'))[0].error).toContain('wrong branch');
});

test('a child flow is opened from its parent, has its own address, and its gate is answered there', async () => {
  const box = sandbox();
  box.save(linearFlow('inner', [{ id: 'sure', type: 'gate', config: { message: 'Really?' } }], 'done inside'));
  const { id } = await box.run(3, [{ id: 'call', workflow: 'inner' }]);
  const { page, panel, button, node, runIs } = await openApp(box, `/runs/${id}`);
  await panel.getByRole('link', { name: /inner/ }).click();
  await node('sure', 'paused').waitFor();
  await page.reload();
  await node('sure', 'paused').waitFor();
  await button('Approve').click();
  await node('end', 'succeeded').waitFor();
  await runIs('succeeded');
  await page.getByRole('navigation', { name: 'Child runs' }).getByRole('link', { name: 'main' }).click();
  await node('call', 'succeeded').waitFor();
});

test("the timeline marks the record's critical path", async () => {
  const box = sandbox();
  const { id, criticalPath } = await box.run(0, [
    { id: 'quick', bash: 'true' },
    { id: 'slow', bash: 'sleep 0.3' },
    { id: 'join', depends_on: ['quick', 'slow'], bash: 'true' },
  ]);
  const { page } = await openApp(box, `/runs/${id}/timeline`);
  const marked = page.getByRole('region', { name: 'Timeline' }).getByRole('button', { name: /on the critical path/ });
  await marked.first().waitFor();
  expect((await marked.allTextContents()).map((text) => text.match(/^(quick|slow|join)/)[0])).toEqual(criticalPath);
});

test('a node of a large graph is found by its name', async () => {
  const box = sandbox();
  const nodes = Array.from({ length: 500 }, (_, i) => ({
    id: `n${i}`,
    bash: `echo is ${i}`,
    depends_on: i < 20 ? [] : [`n${i - 20}`],
  }));
  const { id } = await box.run(0, nodes);
  const { page, log, node } = await openApp(box, `/runs/${id}`);
  await page.getByLabel('Find a node').fill('n25');
  await page.keyboard.press('Enter');
  await node('n25', 'succeeded').waitFor();
  await log.getByText('is 25').waitFor();
});

test('a long log is read a window at a time, and can be searched and jumped in', async () => {
  const box = sandbox();
  const { id } = await box.run(0, [{ id: 'loud', bash: 'echo the first line; seq 1000000; echo the last line' }]);
  const { page, log, button } = await openApp(box, `/runs/${id}`);
  await log.getByText('the last line').waitFor();
  expect((await log.textContent()).length).toBeLessThan(100_000);
  await button('Start of the log').click();
  await log.getByText('the first line').waitFor();
  await page.getByLabel('Place in the log').fill('50');
  await log.getByText('510000').waitFor();
  await page.getByLabel('Search the whole log').fill('777777');
  await page.keyboard.press('Enter');
  await page
    .getByRole('list', { name: 'Matching lines' })
    .getByRole('button', { name: /^777777/ })
    .click();
  await log.getByRole('mark').getByText('777777').waitFor();
  await button('End of the log').click();
  await log.getByText('the last line').waitFor();
});
