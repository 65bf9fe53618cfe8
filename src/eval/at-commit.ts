// Loads a workflow, with its commands and children, as it was at a commit.
import { existsSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Refusal } from '../errors/refusal.ts';
import type { LoadContext, Source } from '../workflow/source.ts';
import { isInside, realPath } from '../workspace/files.ts';
import { askGit, git } from '../workspace/git.ts';
import { loadContext } from '../workspace/load-context.ts';
import type { Place } from '../workspace/types.ts';

export function commitOf({ project, env }: Place, name: string): string | undefined {
  return (
    askGit(project, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`], env) || undefined
  );
}

/** Where workflows are looked for. Each that is found there bears the path that it has in the checkout. */
export interface Files {
  place: Place;
  context: LoadContext;
  there<File extends Pick<Source, 'file'>>(source: File): File;
  here(source: Source): Source;
}

export function filesNow(place: Place): Files {
  return { place, context: loadContext(place), there: (source) => source, here: (source) => source };
}

/** `folder` becomes a clone that borrows the repository's objects, so nothing is written to the repository. */
export async function filesAt(place: Place, repository: string, commit: string, folder: string): Promise<Files> {
  const clone = ['clone', '--quiet', '--shared', '--no-checkout', '--', repository, folder];
  const checkout = ['-C', folder, '-c', 'core.hooksPath=/dev/null', 'checkout', '--quiet', '--detach', commit];
  for (const args of [clone, checkout]) {
    const done = await git(repository, args, { ...place.env, GIT_LFS_SKIP_SMUDGE: '1' });
    if (!done.ok) throw new Refusal('not-found', `The files of ${commit.slice(0, 8)} cannot be read: ${done.error}`);
  }
  const moved = (path: string, from: string, to: string): string =>
    realPath(path) === from || isInside(from, realPath(path)) ? join(to, relative(from, realPath(path))) : path;
  const project = moved(place.project, repository, folder);
  // A script finds the packages that are installed today.
  const [installed, link] = [join(place.project, 'node_modules'), join(project, 'node_modules')];
  if (existsSync(installed) && existsSync(project) && !existsSync(link)) symlinkSync(installed, link);
  const then = { ...place, project, cwd: project };
  const inner = loadContext(then);
  const there: Files['there'] = (source) => ({ ...source, file: moved(source.file, repository, folder) });
  const here: Files['here'] = (source) => ({ ...source, file: moved(source.file, folder, repository) });
  const context: LoadContext = {
    ...inner,
    findResource: (kind, name, from, runtime) => inner.findResource(kind, name, there(from), runtime),
    async findWorkflow(name: string, from: Source): Promise<Source | undefined> {
      const found = await inner.findWorkflow(name, there(from));
      return found && here(found);
    },
  };
  return { place: then, context, there, here };
}
