import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { type Forker, readers } from './forker.ts';
import type { Exit, Policy, ShellCommand, Started } from './types.ts';

/** Starts a shell from this process, in a session of its own. Its output goes through the forker's pipes, if there is one. */
export async function spawnShell(
  { shell, source, args }: ShellCommand,
  { cwd, env }: Policy,
  stdin: 'pipe' | 'ignore',
  forker?: Forker,
): Promise<Started> {
  const writing = forker && (await forker.ready) ? forker.open('write') : undefined;
  const reading = writing && forker?.open('read');
  try {
    const outputs = reading ? writing : (['pipe', 'pipe'] as const);
    const child = spawn(shell, ['-c', source, ...args], {
      cwd,
      env,
      detached: true,
      stdio: [stdin, ...outputs, 'pipe'],
    });
    if (!child.pid) throw (await once(child, 'error'))[0];
    const control = (child.stdio[3] as Socket).on('error', () => {});
    return {
      pid: child.pid,
      session: child.pid,
      // A program may exit without reading its input, and its exit says more than the broken pipe does.
      stdin: child.stdin?.on('error', () => {}),
      ...(reading ? readers(reading) : { stdout: child.stdout as Socket, stderr: child.stderr as Socket }),
      go: () => void control.end('\n'),
      exit: new Promise<Exit>((resolve) => child.on('exit', (code, signal) => resolve({ code, signal }))),
    };
  } catch (error) {
    for (const fd of reading ?? []) closeSync(fd);
    throw error;
  } finally {
    for (const fd of writing ?? []) closeSync(fd);
  }
}
