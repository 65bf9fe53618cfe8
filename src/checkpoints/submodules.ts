// A checkpoint holds a submodule as its commit. These check that commit out, from copies on this machine.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../errors/refusal.ts';
import { realPath } from '../workspace/files.ts';
import { gitFoldersOf } from '../workspace/repository.ts';
import type { Environment } from '../workspace/types.ts';
import type { Change } from './diff.ts';
import { SUBMODULE } from './disk.ts';
import { quietGit, type Repository, shown } from './repository.ts';

const LOCAL_ONLY = ['-c', 'protocol.allow=never', '-c', 'protocol.file.allow=always'];

/** Git in a repository whose configuration a node may have written, with the filters that it names turned off. */
export async function unfilteredGit(folder: string, args: string[], env: Environment): Promise<string> {
  const here = ['--git-dir=.git', '--work-tree=.', ...LOCAL_ONLY];
  const listing = ['config', '-z', '--show-scope', '--name-only', '--get-regexp', '^(filter|lfs\\.extension)\\.'];
  const fields = (await quietGit(folder, [...here, ...listing], env, { accept: 1 })).toString().split('\0');
  const keys = fields.filter((_, at) => at % 2 === 1 && ['local', 'worktree'].includes(fields[at - 1] ?? ''));
  const emptied = keys.flatMap((key, at) => [
    [`GIT_CONFIG_KEY_${at}`, key],
    [`GIT_CONFIG_VALUE_${at}`, ''],
  ]);
  const overrides = { ...Object.fromEntries(emptied), GIT_CONFIG_COUNT: String(keys.length) };
  return (await quietGit(folder, [...here, ...args], env, { env: overrides })).toString().trim();
}

/** The submodule's folder in a working tree, if it is checked out there and no link leads to it. */
function checkedOut(root: string, path: string): string | undefined {
  const folder = join(realPath(root), path);
  return existsSync(join(folder, '.git')) && realPath(folder) === folder ? folder : undefined;
}

/** The path and commit of each submodule in a working tree's index. */
export async function submodulesOf(root: string, env: Environment): Promise<[string, string][]> {
  const lines = (await unfilteredGit(root, ['ls-files', '-z', '--stage'], env)).split('\0');
  return lines
    .filter((line) => line.startsWith(SUBMODULE))
    .map((line) => [line.slice(line.indexOf('\t') + 1), line.split(' ')[1] ?? '']);
}

async function cloneSubmodule(source: string, folder: string, commit: string, env: Environment): Promise<void> {
  const url = await unfilteredGit(source, ['config', '--default=', 'remote.origin.url'], env);
  const gitDir = gitFoldersOf(source, env)?.common ?? join(source, '.git');
  const options = ['--quiet', '--no-checkout', '--config', `lfs.storage=${join(gitDir, 'lfs')}`];
  await quietGit(source, [...LOCAL_ONLY, 'clone', ...options, '--', source, folder], env);
  if (url) await unfilteredGit(folder, ['config', 'remote.origin.url', url], env);
  await unfilteredGit(folder, ['checkout', '--quiet', '--detach', commit], env);
  // Marks what the source has, so that only commits that are made here count as work that would be lost.
  await unfilteredGit(folder, ['update-ref', 'refs/remotes/origin/checked-out', commit], env);
  await copySubmodules(source, folder, env);
}

/** Gives a new working tree each submodule that is checked out in `source`. */
export async function copySubmodules(source: string, root: string, env: Environment): Promise<void> {
  for (const [path, commit] of await submodulesOf(root, env)) {
    const original = checkedOut(source, path);
    if (original && !checkedOut(root, path)) await cloneSubmodule(original, join(root, path), commit, env);
  }
}

/** Git refuses a checkout that would lose a change, and no submodule is ever deleted. Gives a notice for each that stays. */
export async function moveSubmodules(
  repository: Repository,
  changes: Change[],
  sources: string[] = [],
): Promise<string[]> {
  const { env } = repository.site;
  const notices: string[] = [];
  for (const change of changes) {
    const { from, to } = change;
    if (from?.mode !== SUBMODULE && to?.mode !== SUBMODULE) continue;
    const path = shown(change.path);
    const folder = checkedOut(repository.root, path);
    const originals = sources.flatMap((source) => checkedOut(source, path) ?? []);
    try {
      if (to?.mode !== SUBMODULE) {
        if (folder) notices.push(`${path} is a repository of its own, so it was not deleted.`);
      } else if (folder) {
        for (const original of originals)
          await unfilteredGit(folder, ['fetch', '--quiet', '--no-recurse-submodules', '--', original, 'HEAD'], env);
        await unfilteredGit(
          folder,
          ['checkout', '--quiet', '--no-recurse-submodules', '--no-overwrite-ignore', '--detach', to.id],
          env,
        );
      } else if (originals[0]) await cloneSubmodule(originals[0], join(repository.root, path), to.id, env);
    } catch (error) {
      notices.push(`The submodule ${path} could not be put at ${to?.id.slice(0, 12)}: ${messageOf(error)}`);
    }
  }
  return notices;
}

/** Describes the first work in these submodules that no checkpoint holds. */
export async function workInSubmodules(root: string, paths: string[], env: Environment): Promise<string | undefined> {
  for (const path of paths) {
    const folder = checkedOut(root, path);
    if (!folder) continue;
    const changed = await unfilteredGit(
      folder,
      ['status', '--porcelain', '-unormal', '--ignore-submodules=dirty'],
      env,
    );
    const own = await unfilteredGit(folder, ['rev-list', '-1', '--all', '--not', '--remotes', '--tags'], env);
    const inner = (await submodulesOf(folder, env)).map(([name]) => name);
    if (changed) return `uncommitted work in the submodule ${path}`;
    if (own) return `a submodule with commits that were not pushed, ${path}`;
    const deeper = await workInSubmodules(folder, inner, env);
    if (deeper) return deeper;
  }
  return undefined;
}
