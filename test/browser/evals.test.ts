import { expect, test } from 'vitest';
import { evaluated } from '../eval/support.ts';
import { openApp } from './support.ts';

test("the plot has each definition's rate, interval and cost, and a trial opens as a run", async () => {
  const box = evaluated();
  await box.model((request) => ({ text: request.messages.at(-1).content, usage: { cost: 0.5 } }));
  box.save([{ id: 'a', prompt: 'wrong' }]);
  box.commit();
  box.save([{ id: 'a', prompt: 'right' }]);
  const cases = [{ name: '<b>sum</b>', expect: { output: 'right' } }];
  const { variants } = await box.evaluate({ repeat: 4, variants: { before: { ref: 'HEAD' }, today: {} }, cases });
  const { page } = await openApp(box, '/evals');
  const today = page.getByRole('listitem').filter({ hasText: 'today' });
  await today.getByText('100% passed (51% to 100%), 4 of 4').waitFor();
  expect(await today.textContent()).toMatch(/better.*\$0\.50 and/);
  expect(await today.locator('.interval').getAttribute('x1')).toMatch(/^51\.0/);
  const pins = await page.getByRole('heading', { level: 3 }).allTextContents();
  expect(pins.map((pin) => pin.slice(0, 8))).toEqual(variants.map(({ definitionHash }) => definitionHash.slice(0, 8)));

  await today.getByRole('link').click();
  await page.getByRole('link', { name: '<b>sum</b>, trial 2: fail' }).click();
  await page.waitForURL(`**/runs/${variants[0].cases[0].results[1].run}`);
  await page.getByRole('heading', { name: 'main', level: 1 }).waitFor();
});
