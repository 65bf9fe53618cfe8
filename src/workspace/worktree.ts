// Making and removing the worktree of a run.
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { messageOf, Refusal } from '../errors/refusal.ts';
import { realPath, slugOf, statOf, writing } from './files.ts';
import { askGit, git } from './git.ts';
import { HOME_ADVICE } from './home.ts';
import { repositoryRoot, scratchOf, worktreesOf } from './repository.ts';
import type { Environment, Place, Worktree } from './types.ts';

const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];

interface WorktreeRun {
  id: string;
  workflow: string;
  branch?: string;
  /** The commit that it starts at, by any name that git knows. The default is the checkout's HEAD. */
  base?: string;
  /** Patterns for files that git does not track, to bring from the checkout. */
  copy?: string[];
  /** Submodules that the checkout does not have are fetched from their own remotes. */
  fetchesSubmodules?: boolean;
  /** The id of a checkpoint whose files it starts with. `base` is then that checkpoint's HEAD. */
  checkpoint?: string;
  /** What to do when there can be no worktree. */
  advice?: string;
}

/** A new worktree under the home, on a new branch, with the submodules that the checkout has. */
export async function createWorktree(place: Place, run: WorktreeRun): Promise<Worktree> {
  const { env, project } = place;
  const { base = 'HEAD', advice = 'To run in place, pass --no-worktree.' } = run;
  const refuse = (why: string): Refusal =>
    new Refusal('usage', `Cannot make a worktree for "${run.workflow}": ${why}\n${advice}`);
  const repository = repositoryRoot(project, env);
  if (!repository) throw refuse(`${project} is not in a git repository.`);
  const head = await git(
    repository,
    ['rev-list', '-1', '--ignore-missing', '--end-of-options', `${base}^{commit}`, '--'],
    env,
  );
  if (!head.ok) throw refuse(head.error);
  if (!head.output && base !== 'HEAD')
    throw refuse(`its base "${base}" is no commit of ${repository}. Fetch it first.`);
  if (!head.output) throw refuse(`the repository ${repository} has no commit yet. Make one first.`);

  const path = join(worktreesOf(place), run.id);
  if (statOf(path)) throw refuse(`${path} is there already.`);
  writing(`the home ${place.home}`, HOME_ADVICE, () => mkdirSync(dirname(path), { recursive: true }));

  // Making the branch first claims its name, so what is undone below is never another run's or the user's.
  const claim = (name: string) => git(repository, ['branch', '--no-track', '--', name, head.output], env);
  const wanted = branchName(run);
  let branch = wanted;
  const first = await claim(branch);
  if (!first.ok) {
    branch = `${wanted}-${run.id}`;
    const taken = askGit(repository, ['show-ref', '--verify', `refs/heads/${wanted}`], env);
    if (!taken || !(await claim(branch)).ok) throw refuse(first.error);
  }

  const added = await addWorktree(
    repository,
    path,
    [...(run.checkpoint ? ['--no-checkout'] : []), '--', path, branch],
    env,
  );
  if (added !== undefined) {
    await git(repository, ['branch', '-D', '--', branch], env);
    throw refuse(added);
  }
  const folder = relative(repository, realPath(project));
  const worktree = { path, branch, repository, cwd: join(path, folder) };
  try {
    const { furnish } = await import('../checkpoints/copy.ts');
    const source = { root: repository, scratch: scratchOf(place), env };
    await furnish(source, { ...source, root: path, owner: repository }, { ...run, project: folder });
  } catch (error) {
    await removeWorktree(worktree, env, { force: true });
    throw refuse(messageOf(error));
  }
  return worktree;
}

function branchName({ id, workflow, branch = 'tramline/{workflow}-{run_id_short}' }: WorktreeRun): string {
  const slug = slugOf(workflow) || 'run';
  return branch.replaceAll('{workflow}', slug).replaceAll('{run_id}', id).replaceAll('{run_id_short}', id.slice(0, 8));
}

/** Gives git's error, having removed whatever was made. */
export async function addWorktree(
  repository: string,
  path: string,
  args: string[],
  env: Environment,
): Promise<string | undefined> {
  for (let attempt = 1; ; attempt++) {
    const added = await git(
      repository,
      [...(args.includes('--no-checkout') ? NO_HOOKS : []), 'worktree', 'add', '--quiet', ...args],
      env,
    );
    if (added.ok) return undefined;
    await git(repository, ['worktree', 'remove', '--force', '--force', '--', path], env);
    rmSync(path, { recursive: true, force: true });
    // Git reads every worktree's files, and gives up on one that another process is still writing.
    if (attempt === 5 || !added.error.includes('commondir')) return added.error;
  }
}

/**
 * `why` says what kept it. A branch stays if it has a commit that no other branch has, even with `force`.
 * `filesAreSafe` says that the checkout has been given all of its uncommitted work.
 */
export async function removeWorktree(
  worktree: Worktree,
  env: Environment,
  options: { force?: boolean; dryRun?: boolean; filesAreSafe?: boolean } = {},
): Promise<{ removed: boolean; why?: string }> {
  const { path, branch, repository } = worktree;
  const why = options.force || !statOf(path) ? undefined : await workAtRisk(path, env, options.filesAreSafe);
  if (why) return { removed: false, why };
  if (options.dryRun) return { removed: true };

  // One --force lets git remove submodules, which were found clean above; the second overrides the user's lock.
  const force = options.force ? ['--force', '--force'] : ['--force'];
  const result = await git(repository, ['worktree', 'remove', ...force, '--', path], env);
  if (!result.ok && statOf(path)) {
    if (!options.force) return { removed: false, why: `git did not remove its worktree ${path}: ${result.error}` };
    rmSync(path, { recursive: true, force: true });
  }
  const others = ['--not', `--exclude=${branch}`, '--branches', '--'];
  const own = await git(repository, ['rev-list', '-1', `refs/heads/${branch}`, ...others], env);
  if (own.ok && !own.output) await git(repository, ['branch', '-D', '--', branch], env);
  return { removed: true };
}

async function workAtRisk(path: string, env: Environment, filesAreSafe?: boolean): Promise<string | undefined> {
  const { submodulesOf, unfilteredGit, workInSubmodules } = await import('../checkpoints/submodules.ts');
  const ask = (...args: string[]): Promise<string> => unfilteredGit(path, args, env);
  try {
    const status = await ask('status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=dirty');
    if (status && !filesAreSafe) return `its worktree ${path} holds uncommitted work`;
    const loose = await ask(
      'rev-list',
      '-1',
      '--ignore-missing',
      'HEAD',
      '--not',
      '--branches',
      '--tags',
      '--remotes',
      '--',
    );
    if (loose) return `its worktree ${path} holds commits that are on no branch`;
    // A submodule's objects are deleted with the worktree.
    const inner = await workInSubmodules(
      path,
      (await submodulesOf(path, env)).map(([name]) => name),
      env,
    );
    return inner && `its worktree ${path} holds ${inner}`;
  } catch (error) {
    return `git cannot tell whether its worktree ${path} holds uncommitted work: ${messageOf(error)}`;
  }
}
