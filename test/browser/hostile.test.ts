import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { openApp } from './support.ts';

/** Stands for a remote host, and records whatever reaches it. */
async function remoteHost() {
  const requests = [];
  const server = createServer((request, response) => response.end(String(requests.push(request.url))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

// The policy is switched off, so that this tests the rendering and not the second line of defence.
test('what agents and commands write stays text on every page', async () => {
  const remote = await remoteHost();
  const hostile = `MARK <script>window.ran = 1</script> <img src="${remote.url}/tag" onerror="window.ran = 1">

<iframe src="${remote.url}/frame"></iframe><style>@import "${remote.url}/style";</style>

![picture](${remote.url}/markdown) [click](javascript:window.ran=1) [local](/api/runs)`;
  const box = sandbox();
  box.write('hostile', hostile);
  const nodes = [
    { id: 'shell', bash: 'tee "$ARTIFACTS_DIR/a.html" "$ARTIFACTS_DIR/b.md" "$ARTIFACTS_DIR/c.svg" < hostile' },
    { id: 'agent', depends_on: ['shell'], prompt: 'Repeat $shell.output' },
  ];
  const answers = box.answers({ agent: hostile });
  await box.run(0, { name: 'shown', description: hostile, snapshot: 'key', nodes: nodes.slice(0, 1) });
  const gated = await box.run(
    3,
    [...nodes, { id: 'ask', depends_on: ['agent'], approval: '$agent.output' }],
    ...answers,
  );
  const failed = await box.run(1, { name: 'fails', nodes: [{ id: 'a', bash: 'cat hostile >&2; exit 1' }] });
  const { page } = await openApp(box, '/runs', { bypassCSP: true });

  async function isText(where, within = page.getByRole('main')) {
    await within.getByText('MARK <script>').first().waitFor();
    const live = page
      .getByRole('main')
      .locator('script, img, iframe, style, a[href^="javascript"], .markdown a[href^="/"]');
    expect([where, await live.count(), await page.evaluate(() => window.ran)]).toEqual([where, 0, undefined]);
  }
  for (const path of [
    '/inbox',
    '/board',
    '/runs',
    '/workflows',
    '/workflows/shown/source',
    `/runs/${failed.id}/explanation`,
  ]) {
    await page.goto(path);
    await isText(path);
    if (path !== '/inbox' && path !== '/board') continue;
    await page.getByRole('button', { name: 'Markdown' }).first().click();
    await isText(path, page.locator('.markdown').first());
  }
  for (const node of ['shell', 'agent']) {
    await page.goto(`/runs/${gated.id}/artifacts?node=${node}`);
    await isText(node, page.getByRole('region', { name: 'Output' }));
  }
  for (const file of ['a.html', 'b.md', 'c.svg']) {
    const row = page.getByRole('list', { name: 'Artifacts' }).getByRole('listitem').filter({ hasText: file });
    await row.getByRole('button').click();
    await isText(file, row);
  }
  const download = page.waitForEvent('download');
  await page.evaluate((url) => location.assign(url), `/api/runs/${gated.id}/artifacts/a.html`);
  expect((await download).suggestedFilename()).toMatch(/^a/);
  expect(remote.requests).toEqual([]);
});

test('the plan spells out a character that would reorder a command', async () => {
  const box = sandbox();
  box.save([{ id: 'a', bash: 'echo \u202e; rm notes' }]);
  const { page } = await openApp(box, '/workflows/main/plan');
  const command = page.getByRole('list', { name: 'Plan of main' }).locator('pre');
  expect(await command.textContent()).toBe('echo \\u{202e}; rm notes');
});
