// Deleting what a run keeps outside its own folder: its worktrees and its checkpoints.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isBroughtHome } from '../changes/bring-home.ts';
import { History } from '../changes/history.ts';
import { deleteWorktree } from '../changes/own-worktree.ts';
import { deleteCheckpoints } from '../checkpoints/checkpoint.ts';
import { Refusal } from '../errors/refusal.ts';
import type { StoredRun } from '../store/store.ts';
import { ownWorktreePath, worktreesOf } from '../workspace/repository.ts';
import { removeWorktree } from '../workspace/worktree.ts';
import type { PruneOptions } from './api.ts';
import { filesOf } from './changes.ts';
import type { Core } from './core.ts';

/** For a step that a missing repository or checkpoint must not stop. */
async function unlessRefused<Result>(step: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await step();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

const hasCheckpoints = ({ store }: Core, run: StoredRun): boolean => store.journal(run).scope('')?.checkpoints === true;

/** A node's worktree is still there if it holds work that no checkpoint could, or if a kill came while it was being made. */
function ownWorktrees(core: Core, run: StoredRun): { name: string; path: string; hasWork: boolean }[] {
  const folder = worktreesOf(core.place);
  const prefix = basename(ownWorktreePath(folder, run.id, ''));
  const found =
    hasCheckpoints(core, run) && existsSync(folder)
      ? readdirSync(folder).filter((name) => name.startsWith(prefix))
      : [];
  const opened = found.length > 0 ? new History(core.store.journal(run).events()).worktrees : undefined;
  return found.map((entry) => {
    const name = entry.slice(prefix.length);
    return { name, path: join(folder, entry), hasWork: opened?.has(name) === true };
  });
}

/** Gives the worktrees that were removed, and why the run has to stay if it does. */
export async function removeWorktrees(
  core: Core,
  run: StoredRun,
  { force, dryRun }: PruneOptions,
): Promise<{ paths: string[]; why?: string }> {
  const own = ownWorktrees(core, run);
  const kept = own.find(({ hasWork }) => hasWork);
  if (kept && !force) return { paths: [], why: `the worktree ${kept.path} holds work that no checkpoint has` };
  for (const { name, path } of dryRun ? [] : own) {
    await unlessRefused(() => deleteWorktree(filesOf(core, run), name));
    rmSync(path, { recursive: true, force: true });
  }
  const paths = own.map(({ path }) => path);
  const { worktree } = run.setup;
  if (!worktree) return { paths };
  const mayBeSafe = !force && hasCheckpoints(core, run) && existsSync(worktree.path);
  const filesAreSafe = mayBeSafe && (await unlessRefused(() => isBroughtHome(filesOf(core, run))));
  const { removed, why } = await removeWorktree(worktree, core.place.env, { force, dryRun, filesAreSafe });
  return { paths: removed ? [...paths, worktree.path] : paths, why };
}

/** Call it before the run's rows are deleted, and what it gives after. */
export function checkpointRemover(core: Core, run: StoredRun): () => Promise<unknown> {
  const isNeeded = hasCheckpoints(core, run);
  const remove = (): Promise<void> => filesOf(core, run).read((repository) => deleteCheckpoints(repository, run.id));
  return async () => isNeeded && unlessRefused(remove);
}
