// The file in which a run notes its process groups, so that recovery can end them. It needs no sync: a machine that
// loses it has lost the processes too.
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../errors/refusal.ts';
import { endGroups, groupsOf } from './groups.ts';
import { isStranger, markOf, ownIdentity } from './identity.ts';

/** Processes start and end in bursts, and the lines of one burst share a write. */
const bursts = new Map<string, { lines: string[]; written: Promise<void> }>();

function append(file: string, text: string): void {
  try {
    appendFileSync(file, text);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, text);
  }
}

async function writeSoon(file: string, lines: string[]): Promise<void> {
  await Promise.resolve();
  bursts.delete(file);
  try {
    append(file, lines.join(''));
  } catch {
    // The watcher still guards the groups, and the next commit reports a full disk.
  }
}

/** Notes that a group began or ended, before the event loop's next turn. It never rejects. */
export function recordGroup(file: string, pid: number, began: boolean): Promise<void> {
  const lines: string[] = [];
  const burst = bursts.get(file) ?? { lines, written: writeSoon(file, lines) };
  bursts.set(file, burst);
  burst.lines.push(began ? `${pid} ${markOf(pid)} ${ownIdentity().boot}\n` : `${pid}\n`);
  return burst.written;
}

/** Ends the groups that a dead engine left behind, if `areOrphans` still holds once they have been read. */
export async function endRecordedGroups(file: string, areOrphans: () => boolean): Promise<void> {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch {
    return;
  }
  if (!areOrphans()) return;
  const open = new Map<number, string>();
  for (const line of text.split('\n')) {
    const [pid, mark, boot] = line.split(' ');
    if (mark && boot === ownIdentity().boot) open.set(Number(pid), mark);
    else open.delete(Number(pid));
  }
  // A group outlives its leader, and its id is not given out again while it does.
  const ours = [...open].filter(([pid, mark]) => pid > 1 && !isStranger(pid, mark));
  await endGroups(groupsOf(ours.map(([pid]) => pid)));
}
