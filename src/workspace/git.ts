// Where Tramline's own git commands start.
import { codeOf, messageOf, Refusal } from '../errors/refusal.ts';
import { childProcess } from '../process/builtins.ts';
import { pathOutside, which } from '../process/which.ts';
import { withoutGitHook } from './place.ts';
import type { Environment } from './types.ts';

export type GitResult = { ok: true; output: string } | { ok: false; error: string };

export interface GitCall {
  /** Paths in it are bytes, one to a character. A number is an open file. */
  input?: string | number;
  /** An exit code that is an answer and not a failure. */
  accept?: number;
  /** Settings for this command alone, as `name=value`. */
  settings?: string[];
  timeoutMs?: number;
  /** In a process group of its own, which has no terminal. */
  detached?: boolean;
}

/** The git to run on a folder's files, which is never one of those files. */
function gitFor(folder: string, env: Environment): string {
  return which('git', { PATH: pathOutside(folder, env) }) ?? 'git';
}

/** Gives what git prints, or refuses with what it said. `env` is its whole environment. */
export function runGit(folder: string, args: string[], env: Environment, call: GitCall = {}): Promise<Buffer> {
  const { input, accept, settings = [], timeoutMs, detached } = call;
  const { spawn } = childProcess();
  return new Promise((resolve, reject) => {
    const child = spawn(gitFor(folder, env), ['-C', folder, ...settings.flatMap((one) => ['-c', one]), ...args], {
      env,
      stdio: [typeof input === 'string' ? 'pipe' : (input ?? 'ignore'), 'pipe', 'pipe'],
      detached,
    });
    const [output, errors]: [Buffer[], Buffer[]] = [[], []];
    child.stdout?.on('data', (chunk: Buffer) => output.push(chunk));
    child.stderr?.on('data', (chunk: Buffer) => errors.push(chunk));
    // A git that stops reading has failed, and its exit code says so.
    child.stdin?.on('error', () => {}).end(input, 'latin1');
    const giveUp = (): void => {
      child.kill();
      // A helper that is stuck on the network outlives git, and holds its pipes.
      for (const pipe of child.stdio) pipe?.destroy();
    };
    const timer = timeoutMs ? setTimeout(giveUp, timeoutMs) : undefined;
    child.on('error', (error) =>
      reject(codeOf(error) === 'ENOENT' ? new Refusal('failed', 'git is not on the PATH; install it') : error),
    );
    child.on('close', (code) => {
      clearTimeout(timer);
      if (code === 0 || code === accept) resolve(Buffer.concat(output));
      else reject(new Refusal('failed', Buffer.concat(errors).toString().trim() || `git ${args.join(' ')} failed`));
    });
  });
}

/** Git as the user has set it up. */
export function git(folder: string, args: string[], env: Environment, timeoutMs?: number): Promise<GitResult> {
  return runGit(folder, args, withoutGitHook(env), { timeoutMs }).then(
    (output) => ({ ok: true, output: output.toString().trim() }),
    (error: unknown) => ({ ok: false, error: messageOf(error) }),
  );
}

/** What a quick question prints, or nothing if it fails. */
export function askGit(folder: string, args: string[], env: Environment): string {
  const { status, stdout } = childProcess().spawnSync(gitFor(folder, env), ['-C', folder, ...args], {
    env: withoutGitHook(env),
    encoding: 'utf8',
  });
  return status === 0 ? stdout.trim() : '';
}

/** Removes the user and password of every URL in the text. */
export function withoutCredentials(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/g, '$1');
}
