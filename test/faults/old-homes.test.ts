// Every release opens the homes that earlier ones wrote, and carries their runs on. The workflows' files are
// not in the project, so the runs go on from their stored copies.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { nodeOf, sandbox } from '../support/sandbox.ts';
import { expectIntact, expectRowsToMatchJournal, inStore, linesOf, open, restoreDatabase, settle } from './support.ts';

const HOMES = join(import.meta.dirname, '../fixtures/homes');
const OUTPUT = '20000 drafted agreed';

describe.for(readdirSync(HOMES))('a home of release %s', (release) => {
  const read = (file) => readFileSync(join(HOMES, release, file), 'utf8');
  const ids = JSON.parse(read('runs.json'));

  function restored(edit = (sql) => sql) {
    const box = sandbox();
    cpSync(join(HOMES, release, 'runs'), join(box.home, 'runs'), { recursive: true });
    restoreDatabase(box, edit(read('tramline.sql')));
    box.write('ready', '');
    return { box, runs: open(box).runs };
  }

  test('lists its runs as they were, with rows that match their journals', async () => {
    const { box, runs } = restored();
    const listed = (await runs.list()).map(({ id, status, workflow }) => [`${status} ${workflow}`, id]);
    expect(Object.fromEntries(listed)).toEqual(ids);
    inStore(box.home, (store) => {
      expectIntact(store);
      for (const run of store.list({})) expectRowsToMatchJournal(store, run);
    });
  });

  // Only this release stored the cause as a sentence.
  if (release === '0.1.0')
    test('gives an interrupted run its cause', async () => {
      const interrupted = 'The run was interrupted: the process that was running it ended. Resume it to go on.';
      const { runs } = restored((sql) => sql.replaceAll('\\"last\\" failed: It exited with code 1.', interrupted));
      const causes = (await runs.list()).flatMap(({ id, interruption }) => (interruption ? [[id, interruption]] : []));
      expect(causes).toEqual([[ids['failed graph'], 'process-lost']]);
    });

  describe.for(['graph', 'flow'])('with a %s', (shape) => {
    test('shows a finished run, its child and its stored value, and runs part of it again', async () => {
      const { runs } = restored();
      const record = await runs.record(ids[`succeeded ${shape}`]);
      expect(record).toMatchObject({ shape, output: OUTPUT });
      expect(JSON.stringify(nodeOf(record, 'big').output)).toContain('7'.padStart(20_000, '0'));
      const child = await runs.record(record.id, nodeOf(record, 'child').children[0].scope);
      expect(nodeOf(child, 'confirm')).toMatchObject({ output: 'agreed', answer: { approved: true } });
      const again = await settle(runs, runs.resume(record.id, { from: 'last' }));
      expect(again).toMatchObject({ output: OUTPUT, definitionHash: record.definitionHash });
    });

    test("answers a child's gate and resumes a failed run, repeating nothing", async () => {
      const { box, runs } = restored();
      const answered = runs.answer(ids[`paused ${shape}`], { approved: true, message: 'agreed' });
      expect((await settle(runs, answered)).output).toBe(OUTPUT);
      expect((await settle(runs, runs.resume(ids[`failed ${shape}`]))).output).toBe(OUTPUT);
      expect(linesOf(box, 'ledger')).toEqual([]);
    });
  });

  test("takes a host agent's result for a step that was open", async () => {
    const { runs } = restored();
    const { id, steps } = await runs.progress(ids['running hosted']);
    expect((await settle(runs, runs.submit(id, steps[0].ticket, { output: 'drafted' }))).output).toBe('drafted');
  });
});
