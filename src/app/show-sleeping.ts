import { nextCheck } from '../engine/waits/times.ts';
import type { Sleeping } from '../record/record.ts';
import { type Ask, hasRunOut, type OpenSleep } from '../store/journal.ts';

/** `dueAt` is the run's alarm. A poll's checks are not in the journal, so it tells whether one is overdue. */
export function sleepingOf(waits: (Ask | OpenSleep)[], dueAt: number | undefined): Sleeping[] {
  const from = Math.min(dueAt || Date.now(), Date.now());
  return waits.flatMap((wait): Sleeping[] => {
    if (wait.type === 'step.offered' || (wait.type === 'gate.opened' && !hasRunOut(wait))) return [];
    const entry = (until: number | undefined, event: string | undefined, reason: string | undefined): Sleeping[] => [
      {
        node: wait.scope + wait.node,
        until: until === undefined ? null : new Date(until).toISOString(),
        event: event ?? null,
        reason: reason ?? null,
      },
    ];
    if (wait.type === 'gate.opened') return entry(wait.until, undefined, 'timeout');
    if (wait.everyMs === undefined) return entry(wait.until, wait.event, wait.reason);
    const check = nextCheck(wait.since, wait.everyMs, from);
    return entry(Math.min(check, wait.until ?? check), undefined, 'poll');
  });
}
