import { resolve } from 'node:path';
import { askGit } from '../../workspace/git.ts';
import type { Turn } from './types.ts';

/** Where git keeps a checkout's own state, and what all worktrees of its repository share. */
export function gitFolders(turn: Turn, folder: string): { own: string; common: string } | undefined {
  const [own, common] = askGit(folder, ['rev-parse', '--git-dir', '--git-common-dir'], turn.context.env).split('\n');
  return own && common ? { own: resolve(folder, own), common: resolve(folder, common) } : undefined;
}
