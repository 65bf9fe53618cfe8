import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually, GATED } from '../server/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { doubleClick, openApp } from './support.ts';

const TRUE = [{ id: 'a', bash: 'true' }];

test('Start and Publish refuse a text that was not shown, and the page follows the file', async () => {
  const box = sandbox();
  const main = (target, status) => ({
    name: 'main',
    status,
    inputs: { target: { default: target }, note: {} },
    nodes: [{ id: 'call', workflow: 'kid' }],
  });
  box.save({ name: 'kid', nodes: TRUE });
  box.save(main('one', 'draft'));
  const { page, server, button, freeze, runIs } = await openApp(box, '/workflows/main');
  async function isRefused(name, change) {
    await button(name).waitFor();
    const thaw = await freeze('/api/workflows/main');
    change();
    await button(name).click();
    await page.getByRole('alert').getByText('has changed since you read it').waitFor();
    await thaw();
    await page.getByText('now shows it as it is').waitFor();
  }
  await isRefused('Publish', () => box.save(main('two', 'draft')));
  expect((await server.get('/workflows/main')).status).toBe('draft');
  await button('Publish').click();
  await isRefused('Start run', () => box.save({ name: 'kid', nodes: [{ id: 'a', bash: 'echo edited' }] }));
  expect(await server.get('/runs')).toEqual([]);

  await page.getByLabel('note').fill('typed');
  box.write('.tramline/workflows/main.yaml', 'name: main\nnodes: [');
  await page.getByText('cannot run until its errors are fixed').waitFor();
  box.save(main('three'));
  await eventually(() => page.getByLabel('target').inputValue()).toBe('three');
  await button('Start run').click();
  await runIs('succeeded');
  expect((await server.get(new URL(page.url()).pathname)).inputs).toEqual({ target: 'three', note: 'typed' });
});

test('the form runs with what it shows, once, and still has it after Back', async () => {
  const box = sandbox();
  const inputs = { tag: { default: 'beta' }, size: { type: 'integer', default: 3 }, hosts: { type: 'array' }, who: {} };
  box.save({ name: 'main', inputs, nodes: TRUE });
  const { page, server, button, runIs } = await openApp(box, '/workflows/main');
  await page.getByLabel('tag').fill('');
  await page.getByLabel('size').fill('');
  await page.getByLabel('hosts').fill('[a, b');
  await button('Start run').click();
  await page.getByText('This cannot be empty. Its default is 3.').waitFor();
  await page.getByText('This is not a JSON array').waitFor();
  await page.getByLabel('size').fill('4');
  await page.getByLabel('hosts').fill('["a"]');
  await page.getByLabel('who').fill('me');
  await page.keyboard.press('Enter');
  await runIs('succeeded');
  const sent = { tag: '', size: 4, hosts: ['a'], who: 'me' };
  expect((await server.get(new URL(page.url()).pathname)).inputs).toEqual(sent);

  await page.goBack();
  expect(await page.getByLabel('who').inputValue()).toBe('me');
  await doubleClick(button('Start run'));
  await runIs('succeeded');
  expect(await server.get('/runs')).toHaveLength(2);
});

test('the catalog shows tags, a broken child, a missing agent and a draft behind a published name', async () => {
  const box = sandbox();
  box.save({ name: 'parent', tags: ['nightly'], nodes: [{ id: 'call', workflow: 'kid' }] });
  box.write(
    '.tramline/workflows/kid.yaml',
    'name: kid\nnodes:\n  - id: a\n    bash: "true"\n    depends_on: [ghost]\n',
  );
  box.save({ name: 'twin', nodes: TRUE });
  box.write('.tramline/workflows/next.yaml', { name: 'twin', status: 'draft', nodes: [{ id: 'newer', bash: 'true' }] });
  const { page, node, button } = await openApp(box, '/workflows');
  await page.getByRole('link', { name: /fix-tests.*needs an agent/ }).click();
  await page
    .getByText(/A run would be refused now.*no agent is set up/)
    .first()
    .waitFor();

  await page.goBack();
  await page.getByRole('link', { name: /twin.*draft/ }).click();
  await node('newer').waitFor();
  await button('Publish').waitFor();

  await page.goBack();
  await page.getByLabel('Filter the workflows').fill('nightly');
  await eventually(() => page.getByRole('listitem').count()).toBe(1);
  await page.getByRole('link', { name: /parent.*#nightly.*1 error/ }).click();
  await page.getByRole('link', { name: /^kid.yaml:5/ }).click();
  await page.locator('.line[data-number="5"][data-selected="true"]').getByText('[ghost]').waitFor();
});

test('the board shows real values as they were printed, refreshes once, and lets go of a key that is gone', async () => {
  const box = sandbox();
  const printed = '- old\n+ new\nrm -rf build/*/out/*';
  box.write('data', printed);
  const disk = { name: 'disk', snapshot: 'space', inputs: { mount: {} }, nodes: [{ id: 'a', bash: 'cat data' }] };
  await box.run(0, disk, '--input', 'mount=/srv');
  await box.run(
    0,
    { name: 'news', snapshot: 'today', nodes: [{ id: 'a', prompt: 'Tell' }] },
    ...box.answers({ a: 'Made up' }),
  );
  box.save({ name: 'gated', snapshot: 'signed', nodes: GATED });
  const { page, server, button } = await openApp(box, '/board');
  const card = (name) => page.getByRole('region', { name });
  await card('today').getByText('No value yet').waitFor();
  expect(await card('space').locator('pre').allTextContents()).toEqual([printed, '/srv']);

  await button('Refresh', card('signed')).click();
  await card('signed').getByText('is waiting for approval').waitFor();
  rmSync(`${box.dir}/.tramline/workflows/disk.yaml`);
  box.save({ ...disk, name: 'renamed' });
  await card('space').getByRole('link', { name: 'renamed' }).waitFor();
  await doubleClick(button('Refresh', card('space')));
  await button('Refresh', card('space')).click({ trial: true });
  await button('Refresh', card('signed')).click({ force: true });
  expect((await server.get('/runs')).map(({ workflow }) => workflow)).toEqual(['renamed', 'gated', 'news', 'disk']);

  box.save({ ...disk, name: 'renamed', snapshot: 'other' });
  await button('Remove', card('space')).click();
  await card('space').waitFor({ state: 'detached' });
});
