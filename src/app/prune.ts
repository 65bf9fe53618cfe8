import { Refusal } from '../errors/refusal.ts';
import { pruneUndone } from '../sandbox/undone.ts';
import { deleteRun, finishDeletions } from '../store/deletion.ts';
import { usingReserve } from '../store/reserve.ts';
import type { StoredRun } from '../store/store.ts';
import type { Place } from '../workspace/types.ts';
import { removeAbandoned } from './abandoned.ts';
import type { Pruned, PruneOptions } from './api.ts';
import { type Core, findRun, isOpen } from './core.ts';
import { reconcile } from './overview.ts';
import { checkpointRemover, removeWorktrees } from './prune-files.ts';

/** `open` opens the database, which takes room too. */
export function prune({ home }: Place, open: () => Core, options: PruneOptions): Promise<Pruned> {
  return usingReserve(home, () => pruneRuns(open(), options));
}

/** Deletes runs that ended long enough ago, with their files and worktrees. One that is open, or on the board, stays. */
async function pruneRuns(core: Core, options: PruneOptions): Promise<Pruned> {
  const { store, place } = core;
  const { dryRun, olderThanMs = options.run === undefined ? undefined : 0 } = options;
  if (olderThanMs === undefined) throw new Refusal('usage', 'Say which run to prune, or how old the runs must be.');
  if (!core.backend.isLocal) throw new Refusal('usage', 'Runs on Temporal are not pruned by Tramline.');
  if (!dryRun) finishDeletions(store);
  await reconcile(core);
  const named = options.run === undefined ? undefined : findRun(core, options.run);
  const cutoff = Date.now() - olderThanMs;
  const isOld = (run: StoredRun | undefined): boolean =>
    !!run && !isOpen(run) && (store.journal(run).scope('')?.endedAt ?? 0) <= cutoff;
  const published = new Map(store.snapshots().map(({ key, run }) => [run, key]));
  const pruned: Pruned = { runs: [], worktrees: named ? [] : await removeAbandoned(place, store, dryRun), kept: [] };
  if (named && isOpen(named)) pruned.kept.push({ run: named.id, why: `it is ${named.status}` });
  for (const run of (named ? [named] : store.list({})).filter(isOld)) {
    const removal = isOld(store.get(run.number)) ? await removeWorktrees(core, run, options) : undefined;
    pruned.worktrees.push(...(removal?.paths ?? []));
    const why =
      removal?.why ??
      (published.has(run.number) ? `it holds the latest value of "${published.get(run.number)}"` : undefined);
    if (why) {
      pruned.kept.push({ run: run.id, why });
      continue;
    }
    const removeCheckpoints = checkpointRemover(core, run);
    if (!dryRun && !deleteRun(store, run, () => isOld(store.get(run.number)))) continue;
    if (!dryRun) await removeCheckpoints();
    pruned.runs.push(run.id);
  }
  if (named) return pruned;
  if (!dryRun) (await import('../triggers/prune.ts')).pruneOccasions(store.db, cutoff);
  const undone = await pruneUndone(place.home, cutoff, dryRun);
  return undone.length > 0 ? { ...pruned, undone } : pruned;
}
