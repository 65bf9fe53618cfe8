import { endGroups, liveGroups } from '../../process/groups.ts';
import { recordGroup } from '../../process/groups-file.ts';
import type { Turn } from './types.ts';

const LOOK_EVERY_MS = 250;

/**
 * An agent runs a tool in a process group of its own, which nothing leads to once the agent has crashed.
 * So those groups are noted while they run. The function that this gives ends them.
 */
export function trackToolGroups(turn: Turn, agent: { pid?: number }): () => Promise<void> {
  let known = new Set<number>();
  function settle(live: Set<number>): void {
    for (const group of live) if (!known.has(group)) void recordGroup(turn.groupsFile, group, true);
    for (const group of known) if (!live.has(group)) void recordGroup(turn.groupsFile, group, false);
    known = live;
  }
  const timer = setInterval(() => {
    if (!agent.pid || (!turn.activity.isToolRunning() && known.size === 0)) return;
    const live = liveGroups([agent.pid, ...known]);
    live.delete(agent.pid);
    settle(live);
  }, LOOK_EVERY_MS);
  return async () => {
    clearInterval(timer);
    if (known.size > 0) await endGroups([...known]);
    settle(new Set());
  };
}
