import { expect, test } from 'vitest';
import { eventually, GATED, serve } from '../server/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { openApp } from './support.ts';

test('the inbox shows what is being approved, and rejects with a reason', async () => {
  const box = sandbox();
  const { id } = await box.run(3, GATED);
  const { page, server, button } = await openApp(box, '/inbox');
  await page.getByText('Publish the notes?').waitFor();
  await page.getByRole('region', { name: 'Output of notes' }).getByText('the notes').waitFor();
  expect(await page.title()).toBe('(1) Inbox · Tramline');
  await page.getByLabel('Comment').fill('too early');
  await button('Reject and cancel the run').click();
  await page.getByText('Nothing is waiting for you').waitFor();
  expect((await server.reaches(id, 'cancelled')).error).toContain('too early');
});

test('the board refreshes a snapshot, and keeps its value when a refresh fails', async () => {
  const box = sandbox();
  box.save({ name: 'prices', snapshot: 'fruit', nodes: [{ id: 'read', bash: 'cat data' }] });
  box.write('data', [{ name: 'pear', price: 3 }]);
  const { page, button } = await openApp(box, '/board');
  const card = page.getByRole('region', { name: 'fruit' });
  await card.getByText('No value yet').waitFor();
  await button('Refresh', card).click();
  await card.getByRole('row', { name: 'pear 3' }).waitFor();

  box.write('data', '## Sold out');
  await button('Refresh', card).click();
  await card.getByText('## Sold out').waitFor();
  await button('Markdown', card).click();
  await card.getByRole('heading', { name: 'Sold out' }).waitFor();

  box.save({ name: 'prices', snapshot: 'fruit', nodes: [{ id: 'read', bash: 'exit 1' }] });
  await button('Refresh', card).click();
  await card.getByRole('alert').getByText('did not succeed').waitFor();
  expect(await card.getByRole('heading', { name: 'Sold out' }).count()).toBe(1);
});

test('the catalog shows diagnostics, and a draft is published before it can start', async () => {
  const box = sandbox();
  box.write(
    '.tramline/workflows/broken.yaml',
    'name: broken\nnodes:\n  - id: a\n    bash: "true"\n    depends_on: [ghost]\n',
  );
  box.save({ name: 'fresh', status: 'draft', nodes: [{ id: 'a', bash: 'true' }] });
  const { page, button, runIs } = await openApp(box, '/workflows');
  await page.getByRole('link', { name: /broken.*1 error/ }).click();
  await page.getByRole('link', { name: 'Source', exact: true }).click();
  await page.locator('.line[data-number="5"] p').getByText('ghost').waitFor();
  expect(await button('Start run').count()).toBe(0);

  await page.goto('/workflows/fresh');
  await button('Publish').click();
  await button('Start run').click();
  await runIs('succeeded');
});

test('names with spaces, slashes and percent signs survive an address, and a file that is not YAML has a page', async () => {
  const box = sandbox();
  const [name, id] = ['50% a/b #1?', 'x&y=%41 /..'];
  box.write('.tramline/workflows/odd.yaml', {
    name,
    nodes: [
      { id, bash: 'echo reached' },
      { id: 'last', bash: 'true' },
    ],
  });
  box.write('.tramline/workflows/garbled.yaml', 'name: [garbled');
  const { page, log, button, node } = await openApp(box, '/workflows');
  await page.getByRole('link', { name }).click();
  await button('Start run').click();
  await node(id, 'succeeded').click();
  await page.reload();
  await log.getByText('reached').waitFor();

  await page.goto('/workflows');
  await page.getByRole('link', { name: /garbled.*1 error/ }).click();
  await page.getByRole('list', { name: 'Diagnostics' }).getByText('garbled.yaml:').waitFor();
});

test('the history is paged and filtered through its address', async () => {
  const box = sandbox();
  await box.run(1, { name: 'bad', nodes: [{ id: 'a', bash: 'false' }] });
  box.save({ name: 'good', nodes: [{ id: 'a', bash: 'true' }] });
  const other = sandbox({ TRAMLINE_HOME: box.home });
  await other.run(0, { name: 'elsewhere', nodes: [{ id: 'a', bash: 'true' }] });
  const { page, server } = await openApp(box, '/runs', { viewport: { width: 900, height: 300 } });
  for (let run = 0; run < 29; run++) await server.start('good');
  const rows = page.getByRole('list', { name: 'Runs' }).getByRole('listitem');
  await page.reload();
  await page.getByRole('link', { name: 'Older' }).click();
  await eventually(() => rows.count()).toBe(6);
  expect(await page.evaluate(() => scrollY)).toBe(0);
  await page.getByLabel('Status').selectOption('failed');
  await eventually(() => rows.count()).toBe(1);
  await page.reload();
  await eventually(() => rows.locator('b').allTextContents()).toEqual(['bad']);
  await page.goto('/runs');
  await page.getByLabel('Project').selectOption(other.dir);
  await eventually(() => page.getByLabel('Workflow').locator('option').allTextContents()).toEqual([
    'All workflows',
    'elsewhere',
  ]);
  await page.getByLabel('Workflow').selectOption('elsewhere');
  await eventually(() => rows.locator('b').allTextContents()).toEqual(['elsewhere']);
  await page.goto('/runs/absent');
  await page.getByRole('heading', { name: 'Not found' }).waitFor();
});

test('a page says when the server is gone, and comes back to the same run, still signed in', async () => {
  const box = sandbox();
  const { id } = await box.run(3, GATED);
  const { page, server, button, node, runIs } = await openApp(box, `/runs/${id}`);
  await node('confirm', 'paused').waitFor();
  server.child.kill('SIGKILL');
  await page.getByText('Reconnecting to the server').waitFor();
  expect(await node('confirm', 'paused').count()).toBe(1);

  await serve(box, server.port);
  await page.getByText('Reconnecting to the server').waitFor({ state: 'detached' });
  await button('Approve').click();
  await runIs('succeeded');
});

test('a browser that is not signed in is asked for the link, and keeps what is typed', async () => {
  const { page, server, button } = await openApp(sandbox(), '/board');
  await page.context().clearCookies();
  await page.reload();
  await page.getByLabel('Link or token').fill(`${server.url}/?token=${server.token}`);
  for (let polls = 0; polls < 2; polls++) await page.waitForResponse('**/api/server');
  await button('Sign in').click();
  await page.getByRole('heading', { name: 'Board' }).waitFor();
});

test('the theme follows the system until one is chosen', async () => {
  const box = sandbox();
  const { page } = await openApp(box, '/runs', { colorScheme: 'dark' });
  const brightness = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  expect(await brightness()).toBeLessThan(50);
  await page.getByRole('button', { name: /Switch to light/ }).click();
  await page.goto('/board');
  await page.getByRole('heading', { level: 1 }).waitFor();
  expect(await brightness()).toBeGreaterThan(200);
});
