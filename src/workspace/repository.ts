// Where a repository is, and Tramline's folders for its worktrees.
import { delimiter, join, resolve } from 'node:path';
import { readText, realPath, statOf, upward } from './files.ts';
import { askGit } from './git.ts';
import type { Environment, Place } from './types.ts';

/** Found without starting git, so that a missing or distrustful git cannot make a repository look like a folder. */
export function repositoryRoot(dir: string, env: Environment): string | undefined {
  const start = realPath(dir);
  const ceilings = (env.GIT_CEILING_DIRECTORIES ?? '').split(delimiter);
  for (const folder of upward(start)) {
    if (folder !== start && ceilings.includes(folder)) break;
    if (statOf(join(folder, '.git', 'HEAD')) || statOf(join(folder, '.git'))?.isFile()) return folder;
  }
  return undefined;
}

export interface GitFolders {
  /** The top of the checkout. */
  top: string;
  /** Where git keeps the checkout's own state, and what all the worktrees of its repository share. */
  own: string;
  common: string;
}

/** Those of the checkout that holds `dir`. A worktree's `.git` is a file, and so is a submodule's, which names no common folder. */
export function gitFoldersOf(dir: string, env: Environment): GitFolders | undefined {
  const lineOf = (file: string): string | undefined => (statOf(file)?.isFile() ? readText(file).trim() : undefined);
  const top = repositoryRoot(dir, env);
  if (!top) return undefined;
  const own = realPath(resolve(top, lineOf(join(top, '.git'))?.replace(/^gitdir: */, '') ?? '.git'));
  const common = realPath(resolve(own, lineOf(join(own, 'commondir')) ?? '.'));
  return statOf(join(common, 'objects')) && statOf(join(own, 'HEAD')) ? { top, own, common } : undefined;
}

/** The remote's default branch, else `main` or `master` if there is one, else the branch that is checked out. */
export function baseBranch(dir: string, env: Environment): string {
  const ask = (...args: string[]): string => askGit(dir, args, env);
  return (
    ask('symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD').replace('refs/remotes/origin/', '') ||
    ['main', 'master'].find((name) => ask('for-each-ref', `refs/heads/${name}`, `refs/remotes/origin/${name}`)) ||
    ask('branch', '--show-current') ||
    'main'
  );
}

/** The folder that holds the worktrees of a home's runs and nodes. */
export function worktreesOf({ home }: Place): string {
  return join(home, 'worktrees');
}

/** Where one node of a run has its own worktree. */
export function ownWorktreePath(folder: string, run: string, name: string): string {
  return join(folder, `${run}-${name}`);
}

/** Where Tramline keeps its working files for git. */
export function scratchOf({ home }: Place): string {
  return join(home, 'git');
}
