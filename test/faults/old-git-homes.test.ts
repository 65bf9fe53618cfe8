// Every release goes on with an earlier one's checkpoints, evaluations and unsent notifications.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withGit } from '../checkpoints/support.ts';
import { sandbox } from '../support/sandbox.ts';
import { restoreDatabase } from './support.ts';

const HOMES = join(import.meta.dirname, '../fixtures/git-homes');

describe.for(readdirSync(HOMES))('a home and a repository of release %s', (release) => {
  const kept = (...path) => join(HOMES, release, ...path);
  const { evaluation, gated } = JSON.parse(readFileSync(kept('kept.json'), 'utf8'));

  /** With the files as the paused run left them. */
  function restored() {
    const empty = sandbox({ EXPORT: kept('repository.txt') });
    const box = withGit(empty, 'git fast-import < "$EXPORT"; git reset -q --hard; echo two >> a.txt; echo new > b.txt');
    // A notification is kept for a day.
    const today = `UPDATE outbox SET created = ${Date.now()}, due = 0;`;
    restoreDatabase(box, readFileSync(kept('tramline.sql'), 'utf8') + today);
    for (const name of readdirSync(kept('evaluation'))) {
      const text = readFileSync(kept('evaluation', name), 'utf8');
      box.write(join(box.home, 'evals', evaluation, name), text.replaceAll('/fixture', box.root));
    }
    return box;
  }
  const changed = async (box, id) =>
    (await box.json(0, 'changes', id)).files.map(({ status, path }) => `${status} ${path}`);

  test("shows a paused run's changes, ships them on approval, and undoes them", async () => {
    const box = restored();
    expect(await changed(box, gated)).toEqual(['modified a.txt', 'added b.txt']);
    await box.json(0, 'approve', gated);
    expect(box.read('../shipped')).toBe('one\ntwo\nnew\n');
    await box.json(0, 'undo', gated);
    expect(box.sh('git status --short')).toBe('');
  });

  test('does not ship a file that differs from what its gate showed', async () => {
    const box = restored();
    box.write('b.txt', 'swapped\n');
    await box.json(3, 'approve', gated);
    expect(box.exists('../shipped')).toBe(false);
  });

  test("reports its evaluation without running a trial again, and shows a trial's changes", async () => {
    const box = restored();
    const { variants } = await box.json(0, 'eval', '--resume', evaluation);
    expect(variants[0].cases.map(({ name, passed, trials }) => `${name} ${passed}/${trials}`)).toEqual([
      'adds 2/2',
      'removes 0/2',
    ]);
    const trials = await box.json(0, 'status', '--eval', evaluation);
    expect(trials).toHaveLength(4);
    expect(await changed(box, trials[0].id)).toEqual(['modified a.txt', 'added b.txt']);
  });

  test('sends the notification that was waiting, once', async () => {
    const box = restored();
    const command = 'echo "$TRAMLINE_EVENT $TRAMLINE_GATE" >> ../told';
    box.write(join(box.home, 'config.json'), { notify: [{ type: 'command', command }] });
    for (let pass = 0; pass < 2; pass++) await box.json(0, 'wake');
    expect(box.read('../told')).toBe('waiting review\n');
  });
});
