// Makes and deletes the worktree of one node or child.
import { existsSync, mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Checkpoint, commitTree, readCheckpoint, refsOf } from '../checkpoints/checkpoint.ts';
import { furnish } from '../checkpoints/copy.ts';
import { entriesIn, treeWith } from '../checkpoints/diff.ts';
import { SUBMODULE } from '../checkpoints/disk.ts';
import { quietGit, type Repository, shown } from '../checkpoints/repository.ts';
import { workInSubmodules } from '../checkpoints/submodules.ts';
import type { WorkspaceAction, WorkspaceOutcome, WorktreePlan } from '../engine/workspace/types.ts';
import { Refusal } from '../errors/refusal.ts';
import { addWorktree } from '../workspace/worktree.ts';
import type { RunFiles } from './run-files.ts';
import { edits } from './views.ts';

type Done = Omit<WorkspaceOutcome, 'type'>;

export async function deleteWorktree(files: RunFiles, name: string): Promise<void> {
  const { root, env } = files.site(name);
  files.workspace(name).release();
  await rm(root, { recursive: true, force: true, maxRetries: 3 });
  await quietGit(files.checkout.root, ['worktree', 'remove', '--force', '--force', '--', root], env, { accept: 128 });
}

/** `source` is the workspace that gives it its ignored files and its submodules. */
export async function makeWorktree(files: RunFiles, { name, source, from, copy, branch }: WorktreePlan): Promise<void> {
  const site = files.site(name);
  await deleteWorktree(files, name);
  // Git can add a worktree only at a commit.
  const head = await files.read(async (repository) => {
    const checkpoint = await readCheckpoint(repository, from);
    return checkpoint.head ?? commitTree(repository, await repository.git(['mktree']), [], 'No commit yet\n');
  });
  mkdirSync(dirname(site.root), { recursive: true });
  const args = ['--no-checkout', ...(branch ? ['-B', branch] : ['--detach']), '--', site.root, head];
  const error = await addWorktree(files.checkout.root, site.root, args, site.env);
  if (error !== undefined) throw new Refusal('failed', `Its worktree could not be made: ${error}`);
  const original = files.site(source);
  await furnish(existsSync(original.root) ? original : files.site(), site, {
    project: files.project,
    checkpoint: from,
    copy,
  });
}

export async function open(files: RunFiles, { plan, goesOn }: WorkspaceAction & { kind: 'open' }): Promise<Done> {
  const earlier = goesOn ? files.history().worktrees.get(plan.name) : undefined;
  await makeWorktree(files, { ...plan, from: earlier?.finished ?? plan.from });
  return { before: earlier?.finished && earlier.base };
}

/** The worktree is about to go, so what was not committed in it is committed on its branch. */
async function commitRest(repository: Repository, base: string, last: Checkpoint, branch: string): Promise<void> {
  const { head } = last;
  if (!head || last.branch !== branch) return;
  const tree = await treeWith(repository, await edits(repository, base, last.id), head);
  if (tree === (await repository.git(['rev-parse', `${head}^{tree}`]))) return;
  const commit = await commitTree(
    repository,
    tree,
    [head],
    'Keep the uncommitted work of a worktree\n',
    String(Math.floor(Date.now() / 1000)),
  );
  await repository.theirs(['update-ref', `refs/heads/${branch}`, commit, head]);
}

/** What only the worktree itself has, and so would be lost with it. */
async function unsaved(repository: Repository, last: Checkpoint): Promise<string | undefined> {
  const inner = [...(await entriesIn(repository, last))].flatMap(([path, { mode }]) =>
    mode === SUBMODULE ? shown(path) : [],
  );
  return workInSubmodules(repository.root, inner, repository.site.env);
}

export async function close(
  files: RunFiles,
  { name, base, branch }: WorkspaceAction & { kind: 'close' },
): Promise<Done> {
  if (base === undefined) return deleteWorktree(files, name).then(() => ({}));
  const { last, kept } = await files.workspace(name).use(async (recorder) => {
    const taken = await recorder.take(false);
    if (branch) await commitRest(recorder.repository, base, taken, branch);
    return { last: taken, kept: recorder.skipped[0] ?? (await unsaved(recorder.repository, taken)) };
  });
  const notices = [...last.notices, ...(branch ? [`Its work is on the branch ${branch}.`] : [])];
  if (kept) notices.push(`Its worktree ${files.site(name).root} stays, because no checkpoint holds ${kept}.`);
  else await deleteWorktree(files, name);
  return { checkpoint: last.id, notices };
}

/** On a cluster, the ref of a node's worktree as it was last saved. */
export function worktreeRef(run: string, name: string): string {
  return `${refsOf(run)}/worktree-${name}`;
}

/** A worktree goes with its worker, and the next worker makes it again. */
export async function revive(files: RunFiles, name: string): Promise<void> {
  const saved = await files.read(async (repository) => {
    const id = await repository.theirs(['rev-parse', '--quiet', '--verify', worktreeRef(files.run.id, name)], {
      accept: 1,
    });
    return id ? readCheckpoint(repository, id) : undefined;
  });
  if (saved) await makeWorktree(files, { name, from: saved.id, copy: [], branch: saved.branch });
}
