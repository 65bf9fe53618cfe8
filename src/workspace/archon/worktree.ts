// Where the worktree of an Archon workflow starts, and its submodules.
import { join } from 'node:path';
import { statOf } from '../files.ts';
import { askGit, git } from '../git.ts';
import type { ArchonConfig, Environment, Place } from '../types.ts';

const FETCH_TIMEOUT_MS = 30_000;

/** Nobody may be there to type a password. */
const unattended = (env: Environment): Environment => ({ ...env, GIT_TERMINAL_PROMPT: '0' });

/**
 * The remote's base branch, fetched if that can be done, else the local one. Where neither exists, a branch that the
 * config names is still given, so that it is refused by name.
 */
export async function startOfBaseBranch(
  { project, env }: Place,
  branch: string,
  config: ArchonConfig | undefined,
): Promise<string | undefined> {
  const remotes = askGit(project, ['remote'], env).split('\n').filter(Boolean);
  const remote = config?.remote ?? (remotes.length === 1 ? remotes[0] : 'origin');
  const [tracking, local] = [`refs/remotes/${remote}/${branch}`, `refs/heads/${branch}`];
  if (remote && remotes.includes(remote)) {
    const args = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--', remote, `+${local}:${tracking}`];
    // Offline, the run starts from what was last fetched.
    await git(project, args, unattended(env), FETCH_TIMEOUT_MS);
  }
  return [tracking, local].find((ref) => askGit(project, ['show-ref', '--verify', ref], env)) ?? config?.baseBranch;
}

/** Fetches the submodules, and the commits of them, that the checkout could not supply. */
export async function fetchSubmodules(root: string, env: Environment): Promise<void> {
  if (!statOf(join(root, '.gitmodules'))) return;
  const args = ['submodule', '--quiet', 'update', '--init', '--recursive', '--checkout', '--force'];
  const updated = await git(root, args, unattended(env));
  if (updated.ok) return;
  const advice = 'To go without, set worktree.initSubmodules to false in .archon/config.yaml.';
  throw new Error(`its submodules could not be fetched: ${updated.error}\n${advice}`);
}
