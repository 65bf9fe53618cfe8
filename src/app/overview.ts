// Views across runs.

import { Refusal } from '../errors/refusal.ts';
import type { RunSummary } from '../record/record.ts';
import { isOpen, NO_TRIALS } from '../store/store.ts';
import type { RunFilter } from './api.ts';
import { type Core, findRun } from './core.ts';
import { summaryOf } from './show-record.ts';

const DEFAULT_LIMIT = 50;

/** Recovers every run whose process has died, and gives their ids. One that cannot be recovered holds up no other. */
export async function reconcile({ backend }: Core): Promise<string[]> {
  const recovered: string[] = [];
  for (const run of backend.unsettled()) {
    try {
      const current = await backend.refresh(run);
      if (current.epoch !== run.epoch && !isOpen(current)) recovered.push(run.id);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.kind !== 'not-found')
        process.stderr.write(`warning: The run ${run.id} could not be brought up to date. ${error.message}\n`);
    }
  }
  return recovered;
}

export async function listRuns(core: Core, filter: RunFilter): Promise<RunSummary[]> {
  await reconcile(core);
  const before = filter.before === undefined ? undefined : findRun(core, filter.before).number;
  const labels = { ...NO_TRIALS, ...filter.labels };
  const list = (): RunSummary[] =>
    core.store
      .list({ ...filter, labels, before, limit: filter.limit ?? DEFAULT_LIMIT })
      .map((run) => summaryOf(core, run));
  return core.store.db.transaction(list, 'DEFERRED');
}
