import { expect, onTestFinished } from 'vitest';
import { serve } from '../server/support.ts';
import { launchChromium } from './chromium.mjs';

let browser: Awaited<ReturnType<typeof launchChromium>>;

/** Gives the way to close it. */
export async function openBrowser() {
  browser = await launchChromium();
  return () => browser.close();
}

/** Serves the sandbox and opens a signed-in page. An uncaught error or a policy violation fails the test. */
export async function openApp(box, path, options = {}) {
  const server = await serve(box);
  const context = await browser.newContext({ viewport: { width: 1360, height: 860 }, baseURL: server.url, ...options });
  context.setDefaultTimeout(45_000);
  const faults = [];
  context.on('weberror', (error) => faults.push(error.error().message));
  context.on('console', (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  const page = await context.newPage();
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${path}${path.includes('?') ? '&' : '?'}token=${server.token}`);

  const panel = page.getByRole('complementary', { name: 'Selected node' });
  return {
    server,
    page,
    panel,
    log: panel.getByRole('log'),
    button: (name, within = page) => within.getByRole('button', { name, exact: true }),
    /** A node of the graph, in any status or only in the one given. */
    node: (id, status) => page.locator(`.station${status ? `[data-status="${status}"]` : ''} > [data-node="${id}"]`),
    /** A gate's card, by any text on it. */
    card: (text, within = page) =>
      within.getByRole('region', { name: /^(Approval|Question): / }).filter({ hasText: text }),
    /** Keeps the page from learning anything new on a route, as if the person were quicker than its next poll. */
    async freeze(route, within = page) {
      const body = await (await within.request.get(route.replace('*', ''))).body();
      await within.route(`**${route}`, (request) => request.fulfill({ body, contentType: 'application/json' }));
      return () => within.unroute(`**${route}`);
    },
    runIs: (status) => page.getByRole('status', { name: 'Run status' }).getByText(status).waitFor(),
  };
}

/** Two clicks at one spot, 250 ms apart by the page's own clock, whatever has come there in between. */
export async function doubleClick(target) {
  await target.click({ trial: true });
  await target.evaluate(async (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const click = () =>
      document
        .elementFromPoint(x + width / 2, y + height / 2)
        ?.closest('button')
        ?.click();
    click();
    await new Promise((later) => setTimeout(later, 250));
    click();
  });
}
