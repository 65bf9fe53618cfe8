// Restoring, undoing, forking, applying and deleting a run from its page.
import { expect, test } from 'vitest';
import { tracked } from '../changes/support.ts';
import { withGit } from '../checkpoints/support.ts';
import { eventually } from '../server/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { doubleClick, openApp } from './support.ts';

const repository = () => withGit(sandbox(), 'echo one > a.txt; git add -A; git commit -qm first');

test('a restore and an undo refuse to lose what the user changed, and say how to get the files back', async () => {
  const box = repository();
  const { id } = await box.run(1, tracked({ id: 'edit', bash: 'echo two >> a.txt; test -e ../ok' }));
  const { page, button, runIs } = await openApp(box, `/runs/${id}`);
  const dialog = page.getByRole('dialog');
  box.write('a.txt', 'mine\n');
  await button('Restore and resume').click();
  await button('Resume', dialog).click();
  await dialog.getByRole('alert').getByText('a.txt').waitFor();
  expect(box.read('a.txt')).toBe('mine\n');

  box.write('a.txt', 'one\ntwo\n');
  box.write('../ok', '');
  await button('Resume', dialog).click();
  await runIs('succeeded');
  await page.getByText(/Restored 1 file.*git restore --source=/).waitFor();
  expect(box.read('a.txt')).toBe('one\ntwo\n');

  box.write('a.txt', 'mine\n');
  await button('Undo changes').click();
  await button('Undo', dialog).click();
  await dialog.getByRole('alert').getByText('a.txt').waitFor();
  box.write('a.txt', 'one\ntwo\n');
  await button('Undo', dialog).click();
  await dialog.waitFor({ state: 'detached' });
  expect(box.read('a.txt')).toBe('one\n');
});

test('a fork takes other inputs, asks about an irreversible node, and is compared with the first run', async () => {
  const box = repository();
  const edit = { id: 'edit', bash: 'echo "$TRAMLINE_INPUTS_word" >> a.txt' };
  const send = { id: 'send', irreversible: true, bash: 'echo sent >> "$HOME/sent"' };
  const workflow = { ...tracked(edit, { id: 'look', approval: 'Good?' }, send), inputs: { word: { default: 'two' } } };
  const { id } = await box.run(3, workflow);
  await box.json(0, 'approve', id);
  const { page, server, button } = await openApp(box, `/runs/${id}?node=edit`);
  await button('Fork from here').click();
  await page.getByLabel('Input word').fill('three');
  await button('Start the fork').click();
  await page.getByLabel(/send is irreversible/).selectOption('assumeDone');
  await doubleClick(button('Start the fork'));
  await button('Approve').click();
  await page.getByRole('link', { name: 'compare their files' }).click();
  const lines = (type) => page.locator(`.changes-view .diff-code-${type}`).allTextContents();
  await eventually(() => lines('insert')).toEqual(['three']);
  expect(await lines('delete')).toEqual(['two']);
  expect(await server.get('/runs')).toHaveLength(2);
  const plain = await box.run(0, [{ id: 'a', bash: 'true' }]);
  await page.goto(`/runs/${id}/changes?against=${plain.id}`);
  await page.getByRole('alert').getByText('Only runs with checkpoints').waitFor();
  expect([box.read('a.txt'), box.read('../sent')]).toEqual(['one\ntwo\n', 'sent\n']);
});

test('apply takes only the changes that were shown, and names a conflict', async () => {
  const box = repository();
  const { id, worktree } = await box.run(0, { ...tracked({ id: 'edit', bash: 'echo two > a.txt' }), worktree: true });
  const { page, button } = await openApp(box, `/runs/${id}`);
  const dialog = page.getByRole('dialog');
  await button('Apply changes').click();
  await dialog.getByText('a.txt').waitFor();
  box.write(`${worktree.path}/late.txt`, 'late\n');
  await button('Apply', dialog).click();
  await dialog.getByText('no longer those that you were shown').waitFor();
  await dialog.getByText('late.txt').waitFor();
  expect(box.exists('late.txt')).toBe(false);

  box.write('a.txt', 'mine\n');
  await button('Apply', dialog).click();
  await dialog
    .getByRole('alert')
    .getByText(/conflict.*a\.txt/)
    .waitFor();
  box.write('a.txt', 'one\n');
  await button('Apply', dialog).click();
  await page.getByText('Applied 2 files to your checkout.').waitFor();
  expect([box.read('a.txt'), box.read('late.txt')]).toEqual(['two\n', 'late\n']);
});

test("deleting a run gives up its worktree's work only when that is asked for", async () => {
  const box = repository();
  const { id, worktree } = await box.run(0, { ...tracked({ id: 'edit', bash: 'echo two > a.txt' }), worktree: true });
  const { page, button } = await openApp(box, `/runs/${id}`);
  await button('Delete run').click();
  await button('Delete the run').click();
  await page.getByText('The run was kept, because').waitFor();
  expect(box.exists(worktree.path)).toBe(true);
  await page.getByLabel('Also delete the work').check();
  await button('Delete the run').click();
  await page.getByText(`Deleted the run ${id.slice(0, 8)}`).waitFor();
  await page.getByText('No runs yet').waitFor();
  expect(box.exists(worktree.path)).toBe(false);
});
