import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stats } from '../../src/insight/stats.ts';
import { CHILD, FIX_ANSWERS, FIX_FLOW, fanOut, project } from './support.ts';

const changes = ({ nodes }) =>
  Object.fromEntries(nodes.filter(({ changed }) => changed.length).map(({ node, changed }) => [node, changed]));

test('diff shows the definition, inputs, prompts and outputs that changed, through children', async () => {
  const p = project({ API_TOKEN: 'hunter2hunter2' });
  p.save(CHILD);
  const graph = (prompt, item, last) => [
    { id: 'same', bash: 'echo "$ARTIFACTS_DIR"' },
    { id: 'ask', prompt },
    ...fanOut(['good', item]),
    { id: last, bash: 'true' },
  ];
  const a = await p.start(graph('Old', 'fine', 'gone'), { inputs: { n: '1', same: 'x' }, answers: { ask: 'Yes' } });
  const b = await p.start(graph('New hunter2hunter2', 'bad', 'new'), {
    inputs: { n: '2', same: 'x' },
    answers: { ask: 'No' },
  });
  const diff = await p.runs.diff(a, b.slice(0, 10));
  expect(diff).toMatchObject({
    run: { a, b },
    status: { a: 'succeeded', b: 'failed' },
    inputs: [{ name: 'n', a: '1', b: '2' }],
  });
  expect(diff.definition).toMatchObject([{ patch: expect.stringMatching(/^\+.*New \*\*\*/m) }]);
  expect(changes(diff)).toEqual({
    ask: ['prompt', 'output'],
    each: ['status', 'output', 'error'],
    'each[1]/send': ['status', 'output', 'error'],
    new: ['status', 'visits'],
    gone: ['status', 'visits'],
  });
  expect(diff.nodes.find(({ node }) => node === 'ask').output).toBe('@@ -1,1 +1,1 @@\n-Yes\n+No');
});

test('two runs of a flow that did the same have no changes, and an extra round is one', async () => {
  const p = project();
  p.write('state', 'red');
  const run = (answers) => p.start(FIX_FLOW, { answers });
  const [a, b] = [await run(FIX_ANSWERS), await run(FIX_ANSWERS)];
  expect(changes(await p.runs.diff(a, b))).toEqual({});
  const short = await run({ ...FIX_ANSWERS, review: FIX_ANSWERS.review[1] });
  expect((await p.runs.diff(a, short)).nodes.find(({ node }) => node === 'work').visits).toEqual({ a: 2, b: 1 });
});

test('stats are kept apart by definition and by node, and outlive the file', async () => {
  const p = project();
  p.save(CHILD);
  for (const item of ['bad', 'bad', 'fine'])
    await p.start([...fanOut(['good', item]), { id: 'last', depends_on: ['each'], bash: 'true' }]);
  const all = await p.runs.stats('main');
  expect(all).toMatchObject({ runs: 3, successRate: 1 / 3, meanCostUsd: null, truncated: false });
  expect(all.definitions).toMatchObject([
    { current: true, runs: 1, successRate: 1 },
    {
      current: false,
      runs: 2,
      nodes: [{ failed: 2 }, { skipped: 2, successRate: null }, { node: 'each/send', succeeded: 2, failed: 2 }],
    },
  ]);
  rmSync(p.save([]));
  expect(await p.runs.stats('main', { limit: 1 })).toMatchObject({ runs: 1, truncated: true });
  expect(await p.runs.stats('child')).toMatchObject({ runs: 0, successRate: null });
  await expect(p.runs.stats('never')).rejects.toMatchObject({ kind: 'not-found' });
});

test('the figures count only runs that ended, and only costs that were reported', async () => {
  const rows = [
    ['succeeded', 10, 1],
    ['failed', 40, 3],
    ['cancelled', 20, null],
    ['succeeded', 1000, 5],
    ['paused', 9999, 50],
  ];
  const runs = {
    list: async () =>
      rows.map(([status, wallMs, costUsd]) => ({
        status,
        wallMs: wallMs + 500,
        waitedMs: 500,
        usage: { costUsd },
        definitionHash: 'h',
      })),
    record: async () => ({ scope: '', outline: [], nodes: [], waiting: [] }),
    definition: async () => ({}),
  };
  expect(await stats(runs, { workflow: 'w', currentHash: 'h', limit: 9 })).toMatchObject({
    runs: 5,
    successRate: 0.5,
    medianMs: 30,
    p95Ms: 1000,
    meanCostUsd: 3,
    totalCostUsd: 9,
  });
});
