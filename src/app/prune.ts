import { rmSync } from 'node:fs';
import { Refusal } from '../errors/refusal.ts';
import { isNoRoom } from '../store/database.ts';
import { usingReserve } from '../store/reserve.ts';
import type { Store, StoredRun } from '../store/store.ts';
import type { Place } from '../workspace/types.ts';
import { removeWorktree } from '../workspace/worktree.ts';
import { removeAbandoned } from './abandoned.ts';
import type { Pruned, PruneOptions } from './api.ts';
import { type Core, isOpen } from './core.ts';
import { reconcile } from './overview.ts';

/** `open` opens the database, which takes room too. */
export function prune({ home }: Place, open: () => Core, options: PruneOptions): Promise<Pruned> {
  return usingReserve(home, () => pruneRuns(open(), options));
}

/** Deletes runs that ended long enough ago, with their files and worktrees. One that is open, or on the board, stays. */
async function pruneRuns(core: Core, { olderThanMs, force, dryRun }: PruneOptions): Promise<Pruned> {
  const { store, place } = core;
  if (!core.backend.isLocal) throw new Refusal('usage', 'Runs on Temporal are not pruned by Tramline.');
  await reconcile(core);
  const cutoff = Date.now() - olderThanMs;
  const isOld = (run: StoredRun | undefined): boolean =>
    !!run && !isOpen(run) && (store.journal(run).scope('')?.endedAt ?? 0) <= cutoff;
  const published = new Map(store.snapshots().map(({ key, run }) => [run, key]));
  const pruned: Pruned = { runs: [], worktrees: await removeAbandoned(place, store, dryRun), kept: [] };
  for (const run of store.list({}).filter(isOld)) {
    const { worktree } = run.setup;
    const removal =
      worktree && isOld(store.get(run.number))
        ? await removeWorktree(worktree, place.env, { force, dryRun })
        : undefined;
    if (worktree && removal?.removed) pruned.worktrees.push(worktree.path);
    const why =
      removal?.why ??
      (published.has(run.number) ? `it holds the latest value of "${published.get(run.number)}"` : undefined);
    if (why) {
      pruned.kept.push({ run: run.id, why });
      continue;
    }
    if (dryRun || deleteRun(store, run, isOld)) pruned.runs.push(run.id);
  }
  return pruned;
}

/** False if the run has just been resumed. */
function deleteRun(store: Store, run: StoredRun, isOld: (run: StoredRun | undefined) => boolean): boolean {
  const removeFiles = (): void => rmSync(store.folder(run.id), { recursive: true, force: true });
  const deleteRows = (first?: () => void): boolean =>
    store.db.transaction(() => {
      if (!isOld(store.get(run.number))) return false;
      first?.();
      store.delete(run);
      return true;
    });
  try {
    if (!deleteRows()) return false;
  } catch (error) {
    if (!isNoRoom(error)) throw error;
    // Deleting rows takes room in SQLite's log, so the log is emptied and this run's files go first.
    store.db.get('PRAGMA wal_checkpoint(TRUNCATE)');
    return deleteRows(removeFiles);
  }
  removeFiles();
  return true;
}
