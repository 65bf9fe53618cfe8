import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { childProcess } from './builtins.ts';
import { loadLibc } from './libc.ts';

/** Names one process for good: a process id alone is reused. */
export interface Identity {
  host: string;
  boot: string;
  pid: number;
  started: string;
}

const LINUX = process.platform === 'linux';

/** The fields of `/proc/<pid>/stat` from the state on. The name before them may hold any character. */
export function statFields(pid: number | string): string[] | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  } catch {
    return undefined;
  }
}

/** When a process started, as an opaque mark. Undefined if it has exited, even if it is not yet reaped. */
export function startTime(pid: number): string | undefined {
  if (LINUX) {
    const fields = statFields(pid);
    return fields && fields[0] !== 'Z' ? fields[19] : undefined;
  }
  const env = { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' };
  const { spawnSync } = childProcess();
  const line = spawnSync('ps', ['-o', 'stat=,lstart=', '-p', String(pid)], { encoding: 'utf8', env }).stdout.trim();
  return line && !line.startsWith('Z') ? line.replace(/^\S+\s+/, '').replaceAll(/\s+/g, '-') : undefined;
}

const CLOCK_BOOTTIME = 7;
/** Seconds and nanoseconds, where a `long` has 64 bits. */
const clock = process.arch.endsWith('64') ? new BigInt64Array(2) : undefined;

/**
 * What will tell a live process from a later one with its id. On Linux that is any time in its life, in hundredths of a
 * second since the boot, and the time now costs less than its start time.
 */
export function markOf(pid: number): string | undefined {
  if (!clock || loadLibc()?.clock_gettime(CLOCK_BOOTTIME, clock) !== 0) return startTime(pid);
  const [seconds = 0n, nanoseconds = 0n] = clock;
  return String(seconds * 100n + nanoseconds / 10_000_000n);
}

/** Whether another process now has the id of the one that was marked. */
export function isStranger(pid: number, mark: string): boolean {
  const started = startTime(pid) ?? mark;
  return started !== mark && !(Number(started) < Number(mark));
}

let self: Identity | undefined;

export function ownIdentity(): Identity {
  self ??= {
    host: hostname(),
    // Elsewhere a start time is a date, which already tells one boot from another.
    boot: LINUX ? readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim() : '',
    pid: process.pid,
    started: startTime(process.pid) ?? '',
  };
  return self;
}

/**
 * A suspended process is alive. The database cannot be shared between machines, so an identity from
 * another boot is dead: the machine has restarted, or the home was carried here.
 */
export function isAlive(identity: Identity): boolean {
  return identity.boot === ownIdentity().boot && startTime(identity.pid) === identity.started;
}
