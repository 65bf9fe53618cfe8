// The whole way from a notification to an answer: through a proxy with TLS, at a phone's width.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort, nginx } from '../server/nginx.ts';
import { eventually, GATED, serve } from '../server/support.ts';
import { receiver } from '../support/receiver.ts';
import { nodeOf, sandbox } from '../support/sandbox.ts';
import { launchChromium } from './chromium.mjs';

test('a phone signs in once, and answers from a notification after the server has restarted', async () => {
  const box = sandbox();
  const ntfy = await receiver();
  const port = await freePort();
  const config = { publicUrl: `https://localhost:${port}`, notify: [{ type: 'ntfy', url: ntfy.url }] };
  box.write(join(box.home, 'config.json'), config);
  const first = await serve(box);
  await nginx(box, port, first.url);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const phone = { viewport: { width: 375, height: 667 }, isMobile: true, hasTouch: true, ignoreHTTPSErrors: true };
  const page = await browser.newPage(phone);

  const { id } = await box.run(3, GATED);
  const link = ntfy.requests[0].headers.click;
  await page.goto(link);
  await page.getByLabel('Link or token').fill((await box.json(0, 'login', 'phone')).url);
  await page.getByRole('button', { name: 'Sign in' }).tap();
  await page.getByText('Publish the notes?').first().waitFor();
  expect(page.url()).toBe(link);

  first.child.kill('SIGKILL');
  await first.child.done;
  const second = await serve(box, first.port);
  // From another site's page, as from a chat: the first request then has no cookie.
  await page.goto(`data:text/html,<a href="${link}">Open</a>`);
  await page.getByRole('link').tap();
  const approve = page.getByRole('button', { name: 'Approve', exact: true });
  await approve.waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375);
  await approve.tap();
  await page.getByRole('status', { name: 'Run status' }).getByText('succeeded').waitFor();
  expect(nodeOf(await second.get(`/runs/${id}`), 'confirm').answer).toMatchObject({ via: 'browser', by: 'phone' });
  await page.goto(`${link}?node=confirm`);
  await page.getByText('Approved in the browser (phone)').first().waitFor({ state: 'attached' });

  await box.json(0, 'token', 'revoke', 'phone');
  await eventually(() => page.getByLabel('Link or token').count()).toBe(1);
});
