// Deleting what a run keeps outside its own folder: its worktrees and its checkpoints.
import { existsSync } from 'node:fs';
import { isBroughtHome } from '../changes/bring-home.ts';
import { deleteWorktree } from '../changes/own-worktree.ts';
import { deleteCheckpoints } from '../checkpoints/checkpoint.ts';
import { Refusal } from '../errors/refusal.ts';
import type { StoredRun } from '../store/store.ts';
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

/** A node's worktree is still there only if it holds work that no checkpoint could. */
async function ownWorktrees(core: Core, run: StoredRun): Promise<{ name: string; path: string }[]> {
  const find = async (): Promise<{ name: string; path: string }[]> => {
    const files = filesOf(core, run);
    return [...files.history().worktrees.keys()].map((name) => ({ name, path: files.site(name).root }));
  };
  return ((hasCheckpoints(core, run) && (await unlessRefused(find))) || []).filter(({ path }) => existsSync(path));
}

/** Gives the worktrees that were removed, and why the run has to stay if it does. */
export async function removeWorktrees(
  core: Core,
  run: StoredRun,
  { force, dryRun }: PruneOptions,
): Promise<{ paths: string[]; why?: string }> {
  const own = await ownWorktrees(core, run);
  if (own[0] && !force) return { paths: [], why: `the worktree ${own[0].path} holds work that no checkpoint has` };
  for (const { name } of dryRun ? [] : own) await deleteWorktree(filesOf(core, run), name);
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
