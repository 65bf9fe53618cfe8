// Gives a new worktree what `git worktree add` does not: a checkpoint's files, submodules, and ignored files.
import { chmodSync, constants, copyFileSync, mkdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Checkpoint, foldersOf, readCheckpoint } from './checkpoint.ts';
import { changesBetween, indexInfo } from './diff.ts';
import { Disk } from './disk.ts';
import { asInput, entriesOf, type Repository, type Site, withRepository } from './repository.ts';
import { copySubmodules } from './submodules.ts';
import { copyTheirIndex, listIndex } from './their-index.ts';

/** What a sparse checkout hides. A partial clone may not even have these files. */
async function hiddenIn(source: Repository): Promise<string[]> {
  const copy = source.scratchFile();
  copyTheirIndex(source, copy);
  const disk = new Disk(source);
  return (await listIndex(source, copy))
    .filter(({ tag, path }) => tag === 'S' && !disk.stat(path))
    .map(({ path }) => path);
}

/** `target` has no files yet. `source` is the working tree that it takes after, in sparseness and in submodules. */
async function fill(target: Repository, checkpoint: Checkpoint, source: Repository): Promise<void> {
  const index = join(target.gitDir, 'index');
  const git = (args: string[], input?: string): Promise<string> =>
    target.git(['-c', 'index.skipHash=false', '-c', 'checkout.workers=0', ...args], { index, input });
  const [hidden, unstaged] = await Promise.all([
    hiddenIn(source),
    changesBetween(target, { files: checkpoint.files }, { files: checkpoint.staged }),
    git(['read-tree', checkpoint.files]),
  ]);
  if (hidden.length > 0) {
    const held = new Set(entriesOf(await git(['ls-files', '-z'])));
    for (const { path } of unstaged) held.delete(path);
    await git(['update-index', '--skip-worktree', '-z', '--stdin'], asInput(hidden.filter((path) => held.has(path))));
  }
  await git(['checkout-index', '--all', '--force', '--index']);
  const disk = new Disk(target);
  for (const [path, permissions] of Object.entries(checkpoint.modes)) {
    if (disk.stat(path)?.isFile()) chmodSync(target.file(path), permissions);
  }
  await copySubmodules(source.root, target.root, target.site.env);
  await git(['update-index', '-z', '--index-info'], indexInfo(target, unstaged));
}

/** Copies the files that git does not track and that match a pattern. The patterns are relative to `project`. */
async function copyUntracked(
  source: Repository,
  target: Repository,
  project: string,
  patterns: string[],
): Promise<void> {
  if (patterns.length === 0) return;
  const index = source.scratchFile();
  copyTheirIndex(source, index);
  const prefix = project.replace(/[*?[\\]/g, '\\$&');
  const specs = patterns.map((pattern) => `:(glob)${join(prefix, pattern)}`);
  const paths = entriesOf(await source.git(['ls-files', '-z', '--others', '--', ...specs], { index }));
  const [from, to] = [new Disk(source), new Disk(target)];
  const isFree = (path: string): boolean =>
    !to.stat(path) && foldersOf(path).every((folder) => to.stat(folder)?.isDirectory() !== false);
  for (const path of paths.filter(isFree)) {
    const found = from.stat(path);
    if (!found?.isFile() && !found?.isSymbolicLink()) continue;
    mkdirSync(target.file(dirname(path)), { recursive: true });
    if (found.isFile())
      copyFileSync(source.file(path), target.file(path), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    else symlinkSync(readlinkSync(source.file(path), 'buffer'), target.file(path));
  }
}

export interface Furnishings {
  /** The project's folder, from the top of the working tree. */
  project: string;
  checkpoint?: string;
  copy?: string[];
  fetchesSubmodules?: boolean;
}

export async function furnish(from: Site, to: Site, furnishings: Furnishings): Promise<void> {
  const { project, checkpoint, copy = [], fetchesSubmodules } = furnishings;
  if (fetchesSubmodules) {
    // The checkout's copy of a submodule may lack the commit that another branch wants.
    await copySubmodules(from.root, to.root, to.env).catch(() => undefined);
    await (await import('../workspace/archon/worktree.ts')).fetchSubmodules(to.root, to.env);
  } else if (!checkpoint) await copySubmodules(from.root, to.root, to.env);
  if (checkpoint || copy.length > 0) {
    await withRepository(from, (source) =>
      withRepository(to, async (target) => {
        if (checkpoint) await fill(target, await readCheckpoint(target, checkpoint), source);
        await copyUntracked(source, target, project, copy);
      }),
    );
  }
  // A project below the repository's root may have no committed file, and so no folder here.
  mkdirSync(join(to.root, project), { recursive: true });
}
