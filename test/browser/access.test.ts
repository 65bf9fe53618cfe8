// Every page, for a person with a screen reader, a keyboard, weak sight or a small phone.
import axe from 'axe-core';
import { expect, test } from 'vitest';
import { tracked } from '../changes/support.ts';
import { withGit } from '../checkpoints/support.ts';
import { eventually, GATED } from '../server/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { openApp } from './support.ts';

const LONG = 'long'.repeat(30);

async function filledHome() {
  const box = withGit(sandbox(), `echo "const a = f('b', 1); // c" > ${LONG}.js; git add -A; git commit -qm first`);
  const header = { description: LONG, tags: [LONG], inputs: { [LONG]: { default: LONG }, list: { type: 'array' } } };
  const notes = { id: 'notes', bash: `seq 20000; echo ${LONG} | tee "$ARTIFACTS_DIR/${LONG}.txt"` };
  const memory = { writeback: { summary: LONG, content: `${LONG}\n${LONG}` } };
  await box.run(0, { name: 'shown', snapshot: LONG, ...header, nodes: [{ ...notes, memory }] });
  const nodes = [notes, { ...GATED[1], approval: `${LONG}?` }, { ...GATED[2], irreversible: true }];
  const paused = await box.run(3, { name: LONG, ...header, nodes });
  box.save({ name: 'kid', nodes: [{ id: 'a', bash: `echo ${LONG} >&2; exit 1` }] });
  const failed = await box.run(1, [{ id: 'each', workflow: 'kid', fan_out: { items: JSON.stringify([LONG, 'b']) } }]);
  box.save({ name: 'broken', nodes: [{ id: 'a', bash: 'true', depends_on: [LONG] }] });
  box.save({ name: 'fresh', status: 'draft', nodes: [notes] });
  const edit = { id: 'edit', bash: `echo "let ${LONG} = g('d', 2); // e" > ${LONG}.js; seq 500 > large` };
  const changing = { ...tracked(edit, { id: 'look', approval: 'Good?' }), worktree: true, inputs: header.inputs };
  const reviewed = await box.run(3, changing);
  const changed = await box.run(0, { ...changing, nodes: [edit] });
  box.save({ name: 'polled', triggers: { [LONG.slice(0, 99)]: { poll: `echo ${LONG}` } }, nodes: [notes] });
  await box.json(0, 'enable', 'polled');
  const cases = [{ name: LONG, check: `echo ${LONG}; false` }];
  const evaluation = { workflow: 'hello', variants: { [LONG]: {}, other: {} }, cases };
  await box.json(0, 'eval', box.write('../shown.eval.yaml', evaluation));
  const paths = [
    ...[
      '/runs',
      '/inbox',
      '/board',
      '/triggers',
      '/evals',
      '/evals/last',
      '/memory',
      '/memory/approved',
      '/workflows',
      '/workflows/broken',
      '/workflows/fresh',
      '/absent',
    ],
    ...['', '/plan', '/source'].map((tab) => `/workflows/${LONG}${tab}`),
    ...['', '/timeline', '/artifacts', '/details'].map((tab) => `/runs/${paused.id}${tab}`),
    `/runs/${failed.id}/explanation?node=each`,
  ];
  return { box, paths, reviewed, changed };
}

test.each([
  { width: 1360, colorScheme: 'light' },
  { width: 320, colorScheme: 'dark' },
])('each page passes axe-core and fits $width px, in the $colorScheme theme', async ({ width, colorScheme }) => {
  const { box, paths, reviewed, changed } = await filledHome();
  const options = { viewport: { width, height: 800 }, colorScheme, reducedMotion: 'reduce' };
  const { page, button } = await openApp(box, '/runs', options);
  const faults = [];
  async function check(where) {
    await page.locator('main :is(h1, h2)').first().waitFor();
    await eventually(() => page.getByRole('status', { name: 'Loading' }).count()).toBe(0);
    // A new card's buttons are dimmed for a moment, and then fade in.
    const isStill = () => !document.querySelector('[aria-disabled="true"]') && document.getAnimations().length === 0;
    await eventually(() => page.evaluate(isStill)).toBe(true);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
    faults.push(...violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${where}: ${id} at ${target}`)));
    const scrollWidth = await page.evaluate(() => document.documentElement.scrollWidth);
    if (scrollWidth > width) faults.push(`${where} is ${scrollWidth} px wide`);
  }
  for (const path of paths) {
    await page.goto(path);
    await check(path);
  }
  await button('Run again from here').click();
  await check('a dialog');
  await page.goto(`/runs/${reviewed.id}`);
  await page.locator('.diff-frame').scrollIntoViewIfNeeded();
  await button('Comment on line 1').click();
  await page.getByPlaceholder('What should change here?').fill(LONG);
  await check('a diff with a comment');
  await page.goto(`/runs/${changed.id}/changes`);
  await button('Side by side').click();
  await page.locator('.diff-files').scrollIntoViewIfNeeded();
  await page.locator('.diff-split').waitFor();
  await check('a diff side by side');
  await page.getByRole('link', { name: 'Graph' }).click();
  for (const name of ['Apply changes', 'Fork from here']) {
    await button(name).click();
    await page.getByRole('dialog').waitFor();
    await check(name);
    await page.keyboard.press('Escape');
  }
  await page.context().clearCookies();
  await page.goto('/runs?token=wrong');
  await page.getByLabel('Link or token').waitFor();
  await page.getByText('That token is wrong').waitFor();
  await check('signing in');
  expect(faults).toEqual([]);
});
