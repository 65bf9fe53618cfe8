// How workers find a run's code: as a repository's URL and a commit.
import { basename, join, relative } from 'node:path';
import { Refusal } from '../../errors/refusal.ts';
import { digestOf, realPath, slugOf } from '../../workspace/files.ts';
import { askGit, withoutCredentials } from '../../workspace/git.ts';
import { repositoryRoot } from '../../workspace/repository.ts';
import type { Place } from '../../workspace/types.ts';
import type { Repository } from '../shared/folder.ts';

/** `notices` say how the workers' checkouts will differ from this one. */
export function describeRepository(
  { project, env }: Place,
  id: string,
  start = 'HEAD',
): { repository?: Repository; notices: string[] } {
  const root = repositoryRoot(project, env);
  if (!root) return { notices: [`${project} is not in a git repository, so the run starts in an empty folder.`] };
  const ask = (...args: string[]): string => askGit(root, args, env);
  const commit = ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${start}^{commit}`);
  if (!commit && start !== 'HEAD')
    throw new Refusal('usage', `The base "${start}" is no commit of ${root}. Fetch it first.`);
  if (!commit) throw new Refusal('usage', `Workers check out a commit, and ${root} has none yet. Make one first.`);
  const branch = (start === 'HEAD' && ask('branch', '--show-current')) || `tramline/${id.slice(0, 8)}`;
  const remotes = ask('remote').split('\n');
  const remote = [ask('config', `branch.${branch}.remote`), 'origin', ...remotes].find(
    (name) => name && remotes.includes(name),
  );
  const notices: string[] = [];
  if (!remote) notices.push(`The repository has no remote, so only a worker that can read ${root} can check it out.`);
  else if (ask('rev-list', '-1', commit, '--not', `--remotes=${remote}`))
    notices.push(`The commit ${commit.slice(0, 10)} does not seem to be on "${remote}". Workers need it pushed.`);
  if (ask('status', '--porcelain'))
    notices.push(`Workers check out ${commit.slice(0, 10)}, without the changes that are not committed here.`);
  // Workers use their own credentials, and the manifest must hold nobody's.
  const given = remote ? withoutCredentials(ask('remote', 'get-url', remote)) : root;
  const url = given.startsWith('.') ? join(root, given) : given;
  return { repository: { url, commit, branch, project: relative(root, realPath(project)) }, notices };
}

/** Runs of one project share a state folder, whichever machine started them. */
export function stateKeyOf({ project }: Place, repository?: Repository): string {
  const name = repository ? join(repository.url, repository.project) : project;
  return `${slugOf(basename(name))}-${digestOf(name).slice(0, 12)}`;
}
