// Gemini CLI reads GEMINI.md and a project's settings only in a folder that the user has trusted, by its path.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser/lib/esm/main.js';
import { gitFoldersOf } from '../../workspace/repository.ts';
import type { Turn } from '../driver/types.ts';
import { fields } from '../json.ts';
import { isInside, realTarget } from '../permissions/paths.ts';

/** The longest rule that covers a folder decides. Undefined if none does. */
function isTrusted({ env }: Turn, folder: string): boolean | undefined {
  const home = env.GEMINI_CLI_HOME || env.HOME || homedir();
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(home, '.gemini', 'trustedFolders.json');
  const rules = Object.entries(fields(existsSync(file) && parse(readFileSync(file, 'utf8'))));
  const [rule] = rules
    .filter(([path, level]) =>
      isInside(realTarget(level === 'TRUST_PARENT' ? dirname(path) : path), realTarget(folder)),
    )
    .sort(([a], [b]) => b.length - a.length);
  return rule && (rule[1] === 'TRUST_FOLDER' || rule[1] === 'TRUST_PARENT');
}

/** A run's worktree has a new path, which the user has never been asked about. */
export function isWorktreeOfTrustedProject(turn: Turn): boolean {
  const { project, env } = turn.context;
  if (!isTrusted(turn, project) || isTrusted(turn, turn.cwd) !== undefined) return false;
  const [here, there] = [gitFoldersOf(turn.cwd, env), gitFoldersOf(project, env)];
  return here !== undefined && here.common === there?.common;
}
