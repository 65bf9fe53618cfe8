import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { Pipe } from './pipe.ts';
import type { Exit, Policy, ShellCommand, Started } from './types.ts';

/** Starts a shell from this process, in a session of its own. Without `pipes`, its output goes through sockets. */
export async function spawnShell(
  { shell, source, args }: ShellCommand,
  { cwd, env }: Policy,
  stdin: 'pipe' | 'ignore',
  pipes?: [Pipe, Pipe],
): Promise<Started> {
  const writers: number[] = [];
  try {
    for (const pipe of pipes ?? []) writers.push(pipe.openForWriting());
    const [stdout = 'pipe', stderr = 'pipe'] = writers;
    const child = spawn(shell, ['-c', source, ...args], {
      cwd,
      env,
      detached: true,
      stdio: [stdin, stdout, stderr, 'pipe'],
    });
    if (!child.pid) throw (await once(child, 'error'))[0];
    const control = (child.stdio[3] as Socket).on('error', () => {});
    return {
      pid: child.pid,
      session: child.pid,
      // A program may exit without reading its input, and its exit says more than the broken pipe does.
      stdin: child.stdin?.on('error', () => {}),
      outputs: pipes ?? [child.stdout as Socket, child.stderr as Socket],
      go: (line) => void control.end(`${line}\n`),
      exit: new Promise<Exit>((resolve) => child.on('exit', (code, signal) => resolve({ code, signal }))),
    };
  } finally {
    for (const fd of writers) closeSync(fd);
  }
}
