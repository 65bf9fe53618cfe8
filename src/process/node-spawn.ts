import type { ChildProcess, StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { childProcess } from './builtins.ts';
import type { Exit, Policy, ShellCommand, Started, Tell } from './types.ts';

function inOwnSession({ shell, source, args }: ShellCommand, { cwd, env }: Policy, stdio: StdioOptions): ChildProcess {
  return childProcess().spawn(shell, ['-c', source, ...args], { cwd, env, detached: true, stdio });
}

/** Starts a shell with Node's `spawn`. Its output goes through sockets. */
export async function nodeSpawn(command: ShellCommand, policy: Policy, stdin: 'pipe' | 'ignore'): Promise<Started> {
  const child = inOwnSession(command, policy, [stdin, 'pipe', 'pipe', 'pipe']);
  if (!child.pid) throw (await once(child, 'error'))[0];
  const control = (child.stdio[3] as Socket).on('error', () => {});
  return {
    pid: child.pid,
    // A program may exit without reading its input, and its exit says more than the broken pipe does.
    stdin: child.stdin?.on('error', () => {}),
    outputs: [child.stdout as Socket, child.stderr as Socket],
    go: () => void control.end('\n'),
    exit: new Promise<Exit>((resolve) => child.on('exit', (code, signal) => resolve({ code, signal }))),
  };
}

export function nodeSpawnListener(command: ShellCommand, policy: Policy): Tell {
  const child = inOwnSession(command, policy, ['pipe', 'ignore', 'ignore']);
  child.on('error', () => {}).unref();
  const input = (child.stdin as Socket | undefined)?.on('error', () => {}).unref();
  return (text) => {
    input?.write(text);
    return input?.writable === true;
  };
}
