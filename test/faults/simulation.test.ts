import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { baselineOf, crashEverywhere } from './simulation/check.ts';
import { expectRowsToMatchJournal, inStore } from './support.ts';

const SEEDS = Number(process.env.TORTURE_SEEDS ?? 100);
const FIRST = Number(process.env.TORTURE_FIRST_SEED ?? 1);
const timeout = 60_000 + SEEDS * 1000;

async function* baselines(oneIn = 1) {
  for (let seed = FIRST; seed < FIRST + SEEDS; seed += oneIn) {
    yield await baselineOf(seed);
    if (seed % 1000 === 0) report(`seed ${seed}`);
    // The runner's own messages need a turn of the event loop.
    await new Promise(setImmediate);
  }
}

/** A seed that fails is named at once, and the others go on. */
function survives(baseline, lengths) {
  try {
    return crashEverywhere(baseline, lengths);
  } catch (error) {
    report(`Seed ${baseline.seed}: ${error.message}`);
    expect.soft(error).toBeUndefined();
    return 0;
  }
}

function report(what) {
  if (process.env.TORTURE_SEEDS) process.stdout.write(`${what}\n`);
}

test.runIf(SEEDS >= 100)('the seeds reach every way that a run repeats, branches or waits', async () => {
  const seen = new Set();
  for (let seed = 1; seed <= 100; seed++) {
    for (const { type, why, kind, status, mismatch, by, reason, candidate } of (await baselineOf(seed)).journal)
      for (const word of [
        type,
        why,
        kind,
        `${type} ${status}`,
        mismatch && 'mismatch',
        by,
        reason,
        candidate && 'fallback',
      ])
        seen.add(word);
  }
  const wanted = `round converge rework exhausted include loop workflow sub_workflow execute_task_list review gate
    step.offered node.retrying mismatch ask.answered time signal check quota fallback memory.recalled memory.drafted
    checkpoint.taken merge.started`.split(/\s+/);
  const endings = ['succeeded', 'failed', 'cancelled'].map((status) => `run.ended ${status}`);
  expect([...wanted, ...endings].filter((word) => !seen.has(word))).toEqual([]);
});

test('a run that crashes after any commit ends as the uninterrupted one does', { timeout }, async () => {
  let crashes = 0;
  const had = { 'quota waits': 0, fallbacks: 0, 'memory entries': 0, checkpoints: 0, merges: 0 };
  for await (const baseline of baselines()) {
    crashes += survives(baseline, baseline.commits);
    for (const { type, reason, next } of baseline.journal) {
      if (type === 'wait.opened' && reason === 'quota') had['quota waits']++;
      if (type === 'turn.ended' && next && next.at === undefined) had.fallbacks++;
      if (type === 'memory.drafted') had['memory entries']++;
      if (type === 'checkpoint.taken') had.checkpoints++;
      if (type === 'merge.started') had.merges++;
    }
  }
  expect(crashes).toBeGreaterThanOrEqual(SEEDS);
  report(`Simulation: ${SEEDS} seeds, ${crashes} crashes between commits, in runs with ${JSON.stringify(had)}`);
});

// A commit is atomic, so this cannot happen. Three kinds of fact rely on that and are left out: the resets that open
// a round together, a child's start with its parent's note of it, and a merge with its node's end.
test('so does one that crashes after any event inside a commit', { timeout }, async () => {
  let crashes = 0;
  for await (const baseline of baselines(10)) {
    const lengths = baseline.journal.flatMap(({ type }, length) => {
      const endsMerge = type === 'node.ended' && baseline.journal[length - 1].when === 'after';
      return type === 'node.reset' || type === 'run.started' || endsMerge || baseline.commits.includes(length)
        ? []
        : length;
    });
    crashes += survives(baseline, lengths);
  }
  expect(crashes).toBeGreaterThan(0);
  report(`Simulation: ${Math.ceil(SEEDS / 10)} seeds, ${crashes} crashes inside commits`);
});

test('the stored rows equal a replay of the journal, at the crash and at the end', { timeout }, async () => {
  const { home } = sandbox();
  mkdirSync(home);
  for await (const baseline of baselines(10)) {
    const crash = baseline.random.pick(baseline.commits);
    const { journal, commits } = baseline.crashedAt(crash).recover().finish();
    inStore(home, (store) =>
      store.db.transaction(() => {
        const run = store.create({ id: `run-${baseline.seed}`, workflow: 'w', project: '/', setup: {} }, {});
        let written = 0;
        for (const length of commits) {
          const { seq, root } = store.journal(run).append(written, journal.slice(written, length));
          if (root) store.setStatus(run, root, seq);
          written = seq;
          if (length === crash || length === journal.length) expectRowsToMatchJournal(store, run);
        }
      }),
    );
  }
});
