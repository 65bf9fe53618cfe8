import { rmSync } from 'node:fs';
import { Refusal } from '../errors/refusal.ts';
import type { StoredRun } from '../store/store.ts';
import { removeWorktree } from '../workspace/worktree.ts';
import type { Pruned, PruneOptions } from './api.ts';
import { type Core, isOpen } from './core.ts';
import { reconcile } from './overview.ts';

/** Deletes runs that ended long enough ago, with their files and worktrees. One that is open, or on the board, stays. */
export async function prune(core: Core, { olderThanMs, force, dryRun }: PruneOptions): Promise<Pruned> {
  const { store, place } = core;
  if (!core.backend.isLocal) throw new Refusal('usage', 'Runs on Temporal are not pruned by Tramline.');
  await reconcile(core);
  const cutoff = Date.now() - olderThanMs;
  const isOld = (run: StoredRun | undefined): boolean =>
    !!run && !isOpen(run) && (store.journal(run).scope('')?.endedAt ?? 0) <= cutoff;
  const published = new Map(store.snapshots().map(({ key, run }) => [run, key]));
  const pruned: Pruned = { runs: [], worktrees: [], kept: [] };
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
    const remove = (): boolean => {
      if (!isOld(store.get(run.number))) return false;
      store.delete(run);
      return true;
    };
    if (!dryRun && !store.db.transaction(remove)) continue;
    if (!dryRun) rmSync(store.folder(run.id), { recursive: true, force: true });
    pruned.runs.push(run.id);
  }
  return pruned;
}
