import { execFile, spawnSync } from 'node:child_process';
import { codeOf } from '../errors/refusal.ts';
import { pathOutside, which } from '../process/which.ts';
import { withoutGitHook } from './place.ts';
import type { Environment } from './types.ts';

export type GitResult = { ok: true; output: string } | { ok: false; error: string };

/** The git to run on a folder's files, which is never one of those files. */
export function gitFor(folder: string, env: Environment): string {
  return which('git', { PATH: pathOutside(folder, env) }) ?? 'git';
}

export function git(folder: string, args: string[], env: Environment, timeoutMs?: number): Promise<GitResult> {
  return new Promise((resolve) => {
    const options = { env: withoutGitHook(env), maxBuffer: Number.POSITIVE_INFINITY, timeout: timeoutMs };
    execFile(gitFor(folder, env), ['-C', folder, ...args], options, (failure, stdout, stderr) => {
      if (!failure) resolve({ ok: true, output: stdout.trim() });
      else if (codeOf(failure) === 'ENOENT') resolve({ ok: false, error: 'git is not on the PATH; install it' });
      else resolve({ ok: false, error: stderr.trim() || failure.message.trim() });
    }).stdin?.end();
  });
}

/** What a quick question prints, or nothing if it fails. */
export function askGit(folder: string, args: string[], env: Environment): string {
  const { status, stdout } = spawnSync(gitFor(folder, env), ['-C', folder, ...args], {
    env: withoutGitHook(env),
    encoding: 'utf8',
  });
  return status === 0 ? stdout.trim() : '';
}
