// The `poll` trigger.
import type { Core } from '../app/core.ts';
import { messageOf } from '../errors/refusal.ts';
import type { Json } from '../expression/types.ts';
import { isAlive, ownIdentity } from '../process/identity.ts';
import { arrive, identityOf, refreshRuns } from './arrival.ts';
import { readEvent } from './event.ts';
import { noteFailure } from './failure.ts';
import type { NewOccasion } from './occasions.ts';
import { runPoll } from './poll-command.ts';
import { type Spec, type StoredTrigger, TriggerTables } from './tables.ts';
import { coreAt } from './workflow.ts';

export function occasionOfItem(trigger: Parameters<typeof identityOf>[0], spec: Spec, item: Json): NewOccasion {
  const reading = readEvent(spec, item);
  return { ...reading, identity: identityOf(trigger, reading.state, reading.key) };
}

export function isPollDue({ poller, nextAt, setAt }: StoredTrigger, now: number): boolean {
  return poller ? !isAlive(poller) : setAt > now || (nextAt ?? 0) <= now;
}

/** Polls if no other process has just done so, and stores the items that are new. */
export async function passPoll(core: Core, number: number, signal?: AbortSignal): Promise<void> {
  const { db } = core.store;
  const tables = new TriggerTables(db);
  const claimed = db.transaction(() => {
    const trigger = tables.get(number);
    if (trigger?.spec.on.kind !== 'poll' || !isPollDue(trigger, Date.now())) return undefined;
    tables.setPoller(number, ownIdentity());
    return { trigger, poll: trigger.spec.on };
  });
  if (!claimed) return;
  const { trigger, poll } = claimed;
  const began = Date.now();
  try {
    const items = await runPoll(coreAt(core, trigger).place, poll, signal);
    await refreshRuns(core, trigger);
    db.transaction(() => {
      const current = tables.get(number);
      if (current?.spec.on.kind !== 'poll' || current.spec.on.command !== poll.command) return;
      for (const item of items) arrive(core, current, occasionOfItem(current, current.spec, item));
      tables.setError(number, 'source', undefined);
    });
  } catch (error) {
    if (!signal?.aborted) await noteFailure(core, trigger, 'source', messageOf(error));
  } finally {
    db.transaction(() => {
      tables.setPoller(number, undefined);
      if (!signal?.aborted && tables.get(number)?.nextAt === trigger.nextAt)
        tables.setNext(number, began + poll.everyMs, began);
    });
  }
}
