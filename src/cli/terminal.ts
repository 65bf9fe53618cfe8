import { childProcess } from '../process/builtins.ts';

// A background job that touches the terminal's input is stopped, and its run with it.
function inForeground(): boolean {
  const { spawnSync } = childProcess();
  const { stdout } = spawnSync('ps', ['-o', 'pgid=', '-o', 'tpgid=', '-p', String(process.pid)], { encoding: 'utf8' });
  const [group, foreground] = (stdout ?? '').trim().split(/\s+/);
  return !(Number(foreground) > 0) || group === foreground;
}

export function canDraw(): boolean {
  return process.stdout.isTTY === true && process.env.TERM !== 'dumb' && inForeground();
}

/** Whether a person is at the other end, typing and reading. */
export function isInteractive(): boolean {
  return process.stdin.isTTY === true && (process.stdout.isTTY === true || process.stderr.isTTY === true);
}
