// The diff at a gate and on the run page.
import { expect, test } from 'vitest';
import { chain, tracked } from '../changes/support.ts';
import { withGit } from '../checkpoints/support.ts';
import { eventually, untilExists } from '../server/support.ts';
import { linearFlow, nodeOf, sandbox } from '../support/sandbox.ts';
import { openApp } from './support.ts';

const CART = "printf 'const tax = 1;\\nconst fee = 2;\\nexport { tax };\\n' > cart.js";
const repository = (script = CART, env = {}) => withGit(sandbox(env), `${script}; git add -A; git commit -qm first`);
const EDIT = { id: 'edit', bash: "sed -i 's/fee = 2/fee = 3/' cart.js" };
const fileIn = (page, name) => page.getByRole('group', { name, exact: true });
const listed = (page) => page.getByRole('list', { name: 'Changed files' }).locator('[data-change]').allTextContents();
const linesOf = (file, type) => file.locator(`.diff-code-${type}`).allTextContents();

test('comments on lines survive a reload and reach the rework', async () => {
  const box = repository();
  const gate = { id: 'look', approval: { message: 'Good?', on_reject: { prompt: 'Mend: $REJECTION_REASON' } } };
  const { id } = await box.run(3, tracked(EDIT, gate), ...box.answers({ '*': 'mended' }));
  const { page, server, button } = await openApp(box, '/inbox');
  const cart = fileIn(page, 'cart.js');
  await button('Comment on removed line 2', cart).click();
  await page.getByLabel('Comment on cart.js:2 (before the change)', { exact: true }).fill('This was right.');
  expect(await linesOf(cart, 'insert')).toEqual(['const fee = 3;']);
  expect(await cart.locator('.diff-code-insert .keyword').textContent()).toBe('const');
  expect(await cart.locator('.diff-code-edit').allTextContents()).toEqual(['2', '3']);

  // By keyboard alone. A comment that is left empty is not sent.
  await page.keyboard.press('Escape');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await cart.locator('textarea:focus').waitFor();
  await page.keyboard.type('Why 3?');
  await button('Comment on line 3', cart).click();

  await page.goto(`/runs/${id}`);
  await button('Side by side').click();
  await page.reload();
  await cart.locator('.diff-split').waitFor();
  expect(await cart.getByLabel('Comment on cart.js:2', { exact: true }).inputValue()).toBe('Why 3?');
  await button('Approve as it is').waitFor();
  await page.getByLabel('Comment', { exact: true }).fill('Not yet.');
  await page.getByRole('button', { name: /^Reject and rework/ }).click();
  await page.getByText('No file has changed since you were last asked.').waitFor();
  expect(nodeOf(await server.get(`/runs/${id}`), 'look').prompt).toContain(
    'Mend: Not yet.\n\nComments on the changes:\n\ncart.js:2 (before the change)\n> const fee = 2;\nThis was right.\n\ncart.js:2\n> const fee = 3;\nWhy 3?',
  );
  expect(await page.evaluate(() => Object.keys(localStorage).join())).not.toContain('comment');
});

test('a file that is changed behind a gate makes it ask again, with that difference first', async () => {
  const box = repository();
  const edit = { id: 'edit', bash: `${EDIT.bash}; echo new > new.txt` };
  const push = { id: 'push', irreversible: true, bash: 'touch ../pushed' };
  const { id } = await box.run(3, tracked(edit, { id: 'look', approval: 'Good?' }, push));
  const { page, server, button, card } = await openApp(box, '/inbox');
  await button('Comment on line 2').click();
  await page.getByLabel('Comment on cart.js:2', { exact: true }).fill('A thought.');
  box.sh('echo "hack();" >> cart.js');
  await button('Approve as it is').click();
  const again = card('You are asked again');
  await again.getByRole('region', { name: 'Changes' }).scrollIntoViewIfNeeded();
  await eventually(() => linesOf(again, 'insert')).toEqual(['hack();']);
  expect(box.exists('../pushed')).toBe(false);
  await button('All changes', again).click();
  await eventually(() => listed(again)).toEqual(['cart.js', 'new.txt']);

  // The keyboard goes from the list to a file, and past all of them to the answer.
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  await again.getByTitle('cart.js').focus();
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  expect(await focused()).toMatch(/^new.txtadded/);
  await button('Skip to the answer', again).press('Enter');
  for (let stop = 0; stop < 2; stop++) await page.keyboard.press('Tab');
  expect(await focused()).toBe('Comment');
  await button('Approve', again).click();
  expect(JSON.stringify(await server.reaches(id, 'succeeded'))).not.toContain('A thought.');
});

test('a card waits for its diff, and its buttons do not move as the diff is read', async () => {
  const box = repository();
  await box.run(3, tracked({ id: 'edit', bash: 'seq 1000 > long.txt' }, { id: 'look', approval: 'Good?' }));
  const { page, button } = await openApp(box, '/runs');
  const asked = new Promise((hold) => page.route('**/changes?*', hold));
  await page.getByRole('link', { name: 'Inbox' }).click();
  const request = await asked;
  expect(await button('Approve').count()).toBe(0);
  await request.continue();
  const place = () => button('Approve').evaluate((element) => element.getBoundingClientRect().top + scrollY);
  const before = await place();
  await button('Show its 1,000 lines').click();
  await button('Comment on line 1').waitFor();
  await page.locator('.diff-files').evaluate((element) => element.scrollTo(0, 1e6));
  await button('Comment on line 1000').waitFor();
  expect(await page.locator('.diff-line').count()).toBeLessThan(400);
  expect(await place()).toBe(before);
});

test("odd files each get their own lines, as text, with a credential masked, at a gate in a flow's child", async () => {
  const secret = `sk-${'s3cr3t'.repeat(5)}`;
  const box = repository('seq 30 > old.txt; echo x > run.sh; echo x > link; echo x > gone', { SHOP_API_KEY: secret });
  const command = `mv old.txt 'né w.txt'; chmod +x run.sh; ln -sf run.sh link; rm gone; printf '\\0\\1' > a.bin
    printf 'a\\rdiff --git a/x b/x\\n<img src=x onerror=alert(1)>\\nif (\\xe2\\x80\\xaeok)' > '<b>".html'; echo "$SHOP_API_KEY" > z.env`;
  box.save(
    linearFlow('kid', [
      { id: 'edit', type: 'shell', config: { command } },
      { id: 'look', type: 'gate', config: { message: 'Good?' } },
    ]),
  );
  await box.run(3, tracked({ id: 'child', workflow: 'kid' }));
  const { page } = await openApp(box, '/inbox', { viewport: { width: 1360, height: 1600 } });
  await eventually(() => listed(page)).toEqual(['<b>".html', 'a.bin', 'gone', 'link', 'né w.txt', 'run.sh', 'z.env']);
  await eventually(() => linesOf(fileIn(page, '<b>".html'), 'insert')).toEqual([
    'a\\u{d}diff --git a/x b/x',
    '<img src=x onerror=alert(1)>',
    'if (\\u{202e}ok)',
  ]);
  await fileIn(page, 'a.bin').getByText('A binary file').waitFor();
  await eventually(() => linesOf(fileIn(page, 'link'), 'insert')).toEqual(['run.sh']);
  await fileIn(page, 'né w.txt').getByText('old.txt → né w.txt').waitFor();
  await fileIn(page, 'run.sh').getByText('now executable').waitFor();
  await eventually(() => linesOf(fileIn(page, 'z.env'), 'insert')).toHaveLength(1);
  expect(await page.content()).not.toContain(secret);
});

test('the run page follows the changes of the run, of each node and of each item, and says which overlapped', async () => {
  const box = repository();
  box.save({ name: 'kid', nodes: [{ id: 'a', bash: 'echo "$TRAMLINE_INPUTS_way" > way.txt' }] });
  const side = (id, other) => ({
    id,
    depends_on: ['edit'],
    bash: `echo 1 > ${id}.txt; ${untilExists(`${other}.txt`)}; ${untilExists('../go')}`,
  });
  const fanOut = { items: '["fast", "deep"]', as: 'way' };
  const tries = {
    id: 'tries',
    depends_on: ['left', 'right'],
    workflow: 'kid',
    worktree: { merge: false },
    fan_out: fanOut,
  };
  box.save({ name: 'main', checkpoints: true, nodes: [EDIT, side('left', 'right'), side('right', 'left'), tries] });
  const { page, panel, button, node, runIs } = await openApp(box, '/workflows/main');
  await button('Start run').click();
  await node('edit', 'succeeded').click();
  await panel.getByRole('region', { name: 'Changes' }).getByText('cart.js').waitFor();
  await panel.getByRole('link', { name: 'Show the diff' }).click();
  await eventually(() => listed(page)).toEqual(['cart.js']);
  const whose = page.getByLabel('Whose changes');
  await whose.selectOption({ label: 'The whole run' });
  box.write('../go', '');
  await runIs('succeeded');
  await eventually(() => listed(page)).toEqual(['cart.js', 'left.txt', 'right.txt']);
  await whose.selectOption({ label: 'left' });
  await page.getByText('cannot be told apart: right.').waitFor();
  await whose.selectOption({ label: 'tries' });
  await page.getByLabel('Item').selectOption('1');
  await eventually(() => linesOf(page, 'insert')).toEqual(['deep']);
  expect(await page.getByRole('button', { name: /^Comment on/ }).count()).toBe(0);
});

test('a missing checkpoint is explained, and a run without checkpoints offers nothing that needs them', async () => {
  const box = repository();
  const plain = await box.run(0, { name: 'plain', nodes: [EDIT] });
  const nodes = chain({ id: 'edit', bash: 'echo broken > .git/HEAD' }, { id: 'look', approval: 'Good?' });
  const { id } = await box.run(3, { name: 'main', checkpoints: true, nodes });
  box.write('.git/HEAD', 'ref: refs/heads/main\n');
  const { page, button, runIs } = await openApp(box, `/runs/${id}/changes`);
  await page.getByText(/The changes to files cannot be shown.*could not be taken/).waitFor();
  await page.getByRole('alert').getByText('could not be taken').waitFor();
  await button('Approve').click();
  await runIs('succeeded');

  await page.goto(`/runs/${plain.id}`);
  await button('Run again from here').waitFor();
  expect(await page.getByText(/Changes|Undo|Fork|Apply/).count()).toBe(0);
});

test('in an interactive loop, a comment on a line asks for another turn', async () => {
  const box = repository();
  const loop = {
    prompt: 'Go on. $LOOP_USER_INPUT',
    until: 'DONE',
    max_iterations: 3,
    interactive: true,
    gate_message: 'More?',
  };
  const { id } = await box.run(3, tracked(EDIT, { id: 'work', loop }), ...box.answers({ '*': 'DONE' }));
  const { page, server, button } = await openApp(box, `/runs/${id}`);
  await button('Approve and finish').waitFor();
  await button('Comment on line 2').click();
  await page.getByPlaceholder('What should change here?').fill('Why 3?');
  await button('Approve and run another turn').click();
  await eventually(async () => nodeOf(await server.get(`/runs/${id}`), 'work').prompt).toContain(
    'cart.js:2\n> const fee = 3;\nWhy 3?',
  );
});
