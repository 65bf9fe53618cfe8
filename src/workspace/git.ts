import { execFile, spawnSync } from 'node:child_process';
import { codeOf } from '../errors/refusal.ts';
import { withoutGitHook } from './place.ts';
import type { Environment } from './types.ts';

export type GitResult = { ok: true; output: string } | { ok: false; error: string };

/** `index` is a file to use in place of the repository's index. */
export function git(folder: string, args: string[], env: Environment, index?: string): Promise<GitResult> {
  return new Promise((resolve) => {
    const options = { env: { ...withoutGitHook(env), GIT_INDEX_FILE: index }, maxBuffer: Number.POSITIVE_INFINITY };
    execFile('git', ['-C', folder, ...args], options, (failure, stdout, stderr) => {
      if (!failure) resolve({ ok: true, output: stdout.trim() });
      else if (codeOf(failure) === 'ENOENT') resolve({ ok: false, error: 'git is not on the PATH; install it' });
      else resolve({ ok: false, error: stderr.trim() || failure.message.trim() });
    }).stdin?.end();
  });
}

/** What a quick question prints, or nothing if it fails. */
export function askGit(folder: string, args: string[], env: Environment): string {
  const { status, stdout } = spawnSync('git', ['-C', folder, ...args], { env: withoutGitHook(env), encoding: 'utf8' });
  return status === 0 ? stdout.trim() : '';
}
