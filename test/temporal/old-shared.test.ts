// Every release opens the shared directories that earlier ones wrote, and goes on with their runs on its own workers.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cluster, QUICK_LOSS } from './cluster.ts';

const SHARED = join(import.meta.dirname, '../fixtures/shared');

describe.for(fs.readdirSync(SHARED))('a shared directory of release %s', (release) => {
  const ids = JSON.parse(fs.readFileSync(join(SHARED, release, 'runs.json'), 'utf8'));
  // This server never had the paused run's workflow. Only a run of an earlier protocol goes on without one.
  const isTakenOver = release === '0.1.0';

  function restored() {
    const box = cluster(QUICK_LOSS);
    const from = join(SHARED, release, 'shared');
    for (const path of fs.readdirSync(from, { recursive: true })) {
      if (!fs.statSync(join(from, path)).isFile()) continue;
      const bytes = fs
        .readFileSync(join(from, path), 'latin1')
        .replaceAll('/fixture', box.root)
        .replaceAll('fixture-queue', box.env.TRAMLINE_TEMPORAL_QUEUE);
      fs.mkdirSync(dirname(join(box.shared, path)), { recursive: true });
      fs.writeFileSync(join(box.shared, path), bytes, 'latin1');
    }
    return box;
  }

  test("lists its runs, answers a grandchild's gate and resumes a failed run, repeating nothing", async () => {
    const box = restored();
    expect(Object.fromEntries((await box.json(0, 'status')).map(({ id, status }) => [id, status]))).toEqual({
      [ids.paused]: isTakenOver ? 'paused' : 'failed',
      [ids.failed]: 'failed',
      [ids.succeeded]: 'succeeded',
    });
    expect((await box.json(0, 'status', ids.succeeded)).output).toBe('make');
    box.write(box.env.TRAIL, '');
    await box.worker('a');
    if (!isTakenOver) await box.json(3, 'resume', ids.paused);
    const ended = await Promise.all([box.json(0, 'approve', ids.paused), box.json(0, 'resume', ids.failed)]);
    expect(ended.map(({ output }) => output)).toEqual(['make', 'make']);
    const told = (await box.events(ids.paused)).map(({ type }) => type).filter((type) => type.startsWith('gate.'));
    expect(told).toEqual([...(isTakenOver ? [] : ['gate.opened']), 'gate.opened', 'gate.answered']);
  });

  test('has an event that this release does not know refused, in that run alone', async () => {
    const box = restored();
    const journal = join(box.shared, 'runs', ids.paused, 'journal');
    const next = join(journal, `${fs.readdirSync(journal).length + 1}.json`);
    box.write(next, { entries: [{ type: 'run.rewound', at: 1, scope: '' }] });
    expect((await box.cli('approve', ids.paused)).stderr).toMatch(/"run.rewound".*Upgrade Tramline/);
    expect(await box.json(0, 'status')).toHaveLength(3);
  });

  test('is refused once a newer release has marked it', async () => {
    const box = restored();
    await box.json(0, 'status');
    expect(box.read(join(box.shared, 'format/1.json'))).toBe('1');
    box.write(join(box.shared, 'format/2.json'), '2');
    for (const command of ['status', 'worker']) expect((await box.cli(command)).stderr).toContain('a newer Tramline');
  });
});
