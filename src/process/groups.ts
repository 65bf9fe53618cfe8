import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { childProcess } from './builtins.ts';
import { statFields } from './identity.ts';

const GRACE_MS = 2000;

interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** Only Linux tells it. */
  session: number;
}

function liveProcesses(): ProcessRow[] {
  const rows =
    process.platform === 'linux'
      ? readdirSync('/proc')
          .filter((name) => /^\d+$/.test(name))
          .map((pid) => [pid, ...(statFields(pid) ?? ['Z'])])
      : childProcess()
          .spawnSync('ps', ['-A', '-o', 'pid=,stat=,ppid=,pgid='], { encoding: 'utf8' })
          .stdout.trim()
          .split('\n')
          .map((line) => line.trim().split(/\s+/));
  return rows
    .filter((row) => !row[1]?.startsWith('Z'))
    .map((row) => ({ pid: Number(row[0]), parent: Number(row[2]), group: Number(row[3]), session: Number(row[4]) }));
}

/**
 * The leaders' groups, and the others in their sessions. That finds a command such as `timeout`, which makes a group for
 * itself, even when its parent has exited.
 */
export function groupsOf(leaders: number[]): number[] {
  const members = liveProcesses().filter(({ session }) => leaders.includes(session));
  return [...leaders, ...members.map(({ group }) => group)];
}

/** Those of `groups` that still have a process, and the groups that their descendants have made for themselves. */
export function liveGroups(groups: Iterable<number>): Set<number> {
  const all = liveProcesses();
  const found = new Set(groups);
  for (let size = 0; size !== found.size; ) {
    size = found.size;
    const members = new Set(all.filter((row) => found.has(row.group)).map((row) => row.pid));
    for (const row of all) if (members.has(row.parent)) found.add(row.group);
  }
  const own = all.find((row) => row.pid === process.pid)?.group;
  return new Set(all.map((row) => row.group).filter((group) => found.has(group) && group !== own));
}

function signalGroups(groups: Iterable<number>, signal: NodeJS.Signals): void {
  for (const group of groups) {
    try {
      process.kill(-group, signal);
    } catch {
      // It ended by itself in the meantime.
    }
  }
}

/** Asks process groups and all that descends from them to end, and kills what is left after a short grace. */
export async function endGroups(groups: number[], first: NodeJS.Signals = 'SIGTERM'): Promise<void> {
  let live = liveGroups(groups);
  for (const signal of [first, 'SIGKILL'] as const) {
    signalGroups(live, signal);
    for (let waited = 0, pause = 5; live.size > 0 && waited < GRACE_MS; waited += pause, pause *= 1.5) {
      await sleep(pause);
      live = liveGroups(live);
    }
  }
}
