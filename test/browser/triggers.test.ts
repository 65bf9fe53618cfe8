import { expect, test } from 'vitest';
import { eventually } from '../server/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { githubHeaders, hook, noting, SECRET } from '../triggers/support.ts';
import { openApp } from './support.ts';

test('the triggers page shows why each occasion started nothing, fires a trigger and disables a workflow', async () => {
  const box = sandbox({ HOOK: SECRET });
  const triggers = { h: hook({ when: "$event.what != 'no'" }), broken: { poll: 'echo "<b>down</b>" >&2; exit 1' } };
  box.save(noting(triggers));
  await box.json(0, 'enable', 'w');
  box.save(noting(triggers, { description: 'edited' }));
  const { page, server, button, runIs } = await openApp(box, '/triggers', { viewport: { width: 375, height: 900 } });
  for (const [id, body, secret] of [
    ['forged', '{}', 'guess'],
    ['<i>unwanted</i>', '{"what":"no"}'],
  ])
    await fetch(`${server.url}/hooks/w/h`, { method: 'POST', body, headers: githubHeaders(id, body, secret) });
  await page.getByRole('alert').getByText('ended with code 1. <b>down</b>').waitFor();
  await page.getByText('Its files have changed').waitFor();

  await button('Fire h').click();
  await page.getByLabel('Event, as JSON').fill('{"what": 12345678901234567890}');
  await button('Fire it').click();
  await eventually(() => page.getByRole('region', { name: 'h of w' }).getByRole('listitem').allInnerTexts()).toEqual([
    expect.stringMatching(/^started/),
    expect.stringMatching(/^filtered\s+<i>unwanted<\/i>\s+Its "when" did not hold/),
    expect.stringMatching(/^refused\s+forged\s+Its signature is wrong/),
  ]);
  await page.getByRole('link', { name: /Run \w+/ }).click();
  await runIs('succeeded');
  expect(box.read('log')).toBe('12345678901234567890\n');

  await page.getByRole('link', { name: 'the trigger h' }).click();
  await button('Disable').click();
  await button('Disable it').click();
  await page.getByText('No workflow is enabled').waitFor();
});
