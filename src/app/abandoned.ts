// A run's worktree is made before the run exists. A note in the home covers that time, so that `prune` can find what a
// start left if it was killed.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Identity, isAlive, ownIdentity } from '../process/identity.ts';
import type { Store } from '../store/store.ts';
import { statOf, writeWhole, writing } from '../workspace/files.ts';
import { askGit } from '../workspace/git.ts';
import { HOME_ADVICE } from '../workspace/home.ts';
import { entriesOf } from '../workspace/layers.ts';
import { worktreesOf } from '../workspace/repository.ts';
import type { Place } from '../workspace/types.ts';
import { removeWorktree } from '../workspace/worktree.ts';

interface Note {
  owner: Identity;
  repository: string;
}

/** Gives the function that takes the note away again. */
export function noteStart({ home }: Place, id: string, repository: string): () => void {
  const file = join(home, 'starting', id);
  const note: Note = { owner: ownIdentity(), repository };
  writing(`the home ${home}`, HOME_ADVICE, () => writeWhole(file, JSON.stringify(note)));
  return () => rmSync(file, { force: true });
}

/** The note is gone if its start has just finished, and is empty if the power failed. */
function readNote(file: string): Note | undefined {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch {
    return undefined;
  }
}

/** The branch that is checked out in the worktree. If git had not got that far, the one that is named after the run. */
function branchOf(repository: string, id: string, { env }: Place): string {
  const format = '--format=%(refname:lstrip=2) %(worktreepath)';
  const lines = askGit(repository, ['for-each-ref', format, 'refs/heads'], env).split('\n');
  const branches = lines.map((line) => ({
    name: line.split(' ')[0] ?? '',
    isThere: line.endsWith(`/worktrees/${id}`),
  }));
  return (
    (branches.find(({ isThere }) => isThere) ?? branches.find(({ name }) => name.includes(id.slice(0, 8))))?.name ?? ''
  );
}

/** Removes what killed starts left, and gives the worktrees' paths. No node ever ran in one, so none holds any work. */
export async function removeAbandoned(place: Place, store: Store, dryRun?: boolean): Promise<string[]> {
  const removed: string[] = [];
  for (const { name: id } of entriesOf(join(place.home, 'starting'))) {
    const file = join(place.home, 'starting', id);
    const note = /^[\da-f]{16}$/.test(id) ? readNote(file) : undefined;
    if (!note || isAlive(note.owner)) continue;
    if (store.withPrefix(id).length === 0) {
      const { repository } = note;
      const path = join(worktreesOf(place), id);
      if (statOf(path)) removed.push(path);
      const branch = branchOf(repository, id, place);
      await removeWorktree({ path, branch, repository }, place.env, { force: true, dryRun });
      if (!dryRun) rmSync(store.folder(id), { recursive: true, force: true });
    }
    if (!dryRun) rmSync(file, { force: true });
  }
  return removed;
}
