import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Dialect } from '../workflow/model.ts';
import { realPath, statOf, upward } from './files.ts';
import type { Environment, Place } from './types.ts';

/** The folders in which a project keeps its workflows, the highest layer first. */
export const PROJECT_FOLDERS: ReadonlyMap<string, Dialect> = new Map([
  ['.tramline', 'native'],
  ['.keelson', 'keelson'],
  ['.archon', 'archon'],
]);

/** Git exports these to a hook for its own repository, and they would override the folder that a command is run in. */
const HOOK_VARIABLE =
  /^GIT_(DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|COMMON_DIR|(INTERNAL_SUPER_)?PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|(GRAFT|SHALLOW)_FILE|REFLOG_ACTION)$/;

export function withoutGitHook(env: Environment): Environment {
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !HOOK_VARIABLE.test(name)));
  // A commit's hooks are also given its date, which every later commit would bear.
  if (env.GIT_INDEX_FILE) delete kept.GIT_AUTHOR_DATE;
  return kept;
}

export function userFolder(env: Environment): string {
  return env.HOME || homedir();
}

export function findPlace(folder: string, env: Environment): Place {
  const cwd = resolve(folder);
  const user = userFolder(env);
  // No shell expands the tilde of a variable that is set in an editor's or an agent's settings.
  const home = resolve(
    cwd,
    (env.TRAMLINE_HOME || '~/.tramline').replace(/^~(?=\/|$)/, () => user),
  );
  return { home, project: findProject(cwd, realPath(home), realPath(user)), cwd, env: withoutGitHook(env) };
}

function findProject(cwd: string, home: string, user: string): string {
  for (const folder of upward(cwd)) {
    const real = realPath(folder);
    if (real === home) continue;
    if (statOf(join(folder, '.git'))) return folder;
    // In the user's own folder these names are the tools' homes.
    if (real === user) continue;
    for (const name of PROJECT_FOLDERS.keys()) {
      const marker = join(folder, name);
      if (statOf(marker)?.isDirectory() && realPath(marker) !== home) return folder;
    }
  }
  return cwd;
}

/** Whether `.tramline/` in the project is the home, as it is for a command run in the user's own folder. */
export function projectIsHome(place: Place): boolean {
  return realPath(join(place.project, '.tramline')) === realPath(place.home);
}
