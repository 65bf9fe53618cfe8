// A run whose project has been moved or renamed goes on in the new folder, when it is answered or resumed from there.

import { renameSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { Refusal } from '../errors/refusal.ts';
import { localMemory } from '../memory/location.ts';
import { stateDirOf } from '../runtime/context.ts';
import type { Setup, Store, StoredRun } from '../store/store.ts';
import type { Source } from '../workflow/source.ts';
import { folderIdOf, isInside, readText, statOf } from '../workspace/files.ts';
import { git } from '../workspace/git.ts';
import { repositoryRoot } from '../workspace/repository.ts';
import type { Place } from '../workspace/types.ts';

/**
 * A folder keeps its id when it is moved within a disk. A copy does not, so it must have the run's workflow file, as it
 * was and where it was, and be newer than the run: an older folder is another project.
 */
function isMovedProject(place: Place, store: Store, run: StoredRun): boolean {
  const { projectId } = run.setup;
  if (projectId === folderIdOf(place.project)) return true;
  const { file, text } = store.definition(run).root;
  const here = join(place.project, relative(run.project, file));
  if (!isInside(run.project, file) || !statOf(here)?.isFile() || readText(here) !== text) return false;
  // The first release stored no id, so age cannot tell its moved projects from others.
  if (projectId === undefined) return true;
  return (statOf(place.project)?.birthtimeMs ?? 0) >= (store.journal(run).scope('')?.startedAt ?? 0);
}

/** Call it for a run whose project's folder is missing. It gives the run with its paths changed, or refuses. */
export async function followProject(place: Place, store: Store, run: StoredRun): Promise<StoredRun> {
  if (!isMovedProject(place, store, run)) {
    // A worktree can do without its project.
    if (statOf(run.setup.cwd)) return run;
    const advice = "Run this command in the project's new folder, or link the old path to it. Nothing was changed.";
    throw new Refusal('conflict', `The project of the run ${run.id} is no longer at ${run.project}. ${advice}`);
  }
  const move = (path: string): string =>
    path === run.project || (isInside(run.project, path) && !isInside(place.home, path))
      ? join(place.project, relative(run.project, path))
      : path;
  const moveSource = (source: Source): Source => ({ ...source, file: move(source.file) });
  const repository = repositoryRoot(place.project, place.env) ?? place.project;
  // A worktree and its repository name each other by absolute paths.
  if (run.setup.worktree) await git(repository, ['worktree', 'repair', '--', run.setup.worktree.path], place.env);
  for (const pathOf of [stateDirOf, (at: Place): string => dirname(localMemory(at).file)]) {
    const [old, moved] = [pathOf({ ...place, project: run.project }), pathOf(place)];
    if (statOf(old) && !statOf(moved)) renameSync(old, moved);
  }

  return store.db.transaction(() => {
    const current = store.reread(run);
    if (current.project !== run.project) return current;
    const { file, cwd, checkout, worktree } = current.setup;
    const setup: Setup = {
      ...current.setup,
      projectId: folderIdOf(place.project),
      file: move(file),
      cwd: move(cwd),
      checkout: checkout && repository,
      worktree: worktree && { ...worktree, repository },
    };
    const definition = store.definition(run);
    const named = Object.entries(definition.named).map(([name, source]) => [name, moveSource(source)]);
    store.saveDefinition(run, { ...definition, root: moveSource(definition.root), named: Object.fromEntries(named) });
    store.saveSetup(run, setup);
    store.saveProject(run, place.project);
    return store.reread(run);
  });
}
