// Takes a trigger's occasions off its queue, in order. Only the first can start, and one process at a time claims it.
import type { RunHandle } from '../app/api.ts';
import { LockHeld } from '../app/checkout.ts';
import { type Core, findRun } from '../app/core.ts';
import { Refusal } from '../errors/refusal.ts';
import { isAlive, ownIdentity } from '../process/identity.ts';
import { bindInputs } from '../workflow/inputs.ts';
import { statOf } from '../workspace/files.ts';
import { refreshRuns } from './arrival.ts';
import { describeError, noteFailure } from './failure.ts';
import { Occasions, type Queued } from './occasions.ts';
import { signalRuns } from './signals.ts';
import { type StoredTrigger, TriggerTables } from './tables.ts';
import { coreAt, loadEnabled } from './workflow.ts';

/** Why a queue has stopped before its end. With no `holder`, the start failed, and may work later. */
export interface Stall {
  /** The number of the run that holds the checkout's lock. */
  holder?: number;
}

function hasRoom(occasions: Occasions, { spec }: StoredTrigger): boolean {
  if (spec.signal) return true;
  const going = occasions.going();
  if (spec.overlap !== 'allow') return going.length === 0;
  return going.filter(({ status }) => status !== 'paused').length < spec.maxRunning;
}

function claim({ store: { db } }: Core, number: number): { trigger: StoredTrigger; queued: Queued } | undefined {
  const occasions = new Occasions(db, number);
  const next = (): ReturnType<typeof claim> => {
    const trigger = new TriggerTables(db).get(number);
    const queued = occasions.first();
    const isFree = queued && !(queued.owner && isAlive(queued.owner));
    return trigger && isFree && hasRoom(occasions, trigger) ? { trigger, queued } : undefined;
  };
  // A queue may wait for days, so it is first looked at without the write lock.
  if (!next()) return undefined;
  return db.transaction(() => {
    const claimed = next();
    if (claimed) occasions.setOwner(claimed.queued.number, ownIdentity());
    return claimed;
  });
}

/** Gives the runs that it started or signalled, or nothing if the occasion has to wait. */
async function act(core: Core, trigger: StoredTrigger, queued: Queued): Promise<RunHandle[] | undefined> {
  const { number, key, identity, request } = queued;
  const occasions = new Occasions(core.store.db, trigger.number);
  const enabled = new TriggerTables(core.store.db).workflow(trigger);
  if (!enabled) return [];
  if ('event' in request) return signalRuns(coreAt(core, { project: trigger.project }), trigger, queued, request);
  // The workflow may have been enabled again since this was queued.
  const { problems } = bindInputs(trigger.spec.declared, request.inputs);
  if (problems.length > 0) {
    occasions.settle(number, 'refused', { reason: problems.join(' ') });
    return [];
  }
  if (!statOf(trigger.project)) throw new Refusal('failed', `The project ${trigger.project} is gone.`);
  const own = coreAt(core, enabled);
  const { start } = await import('../app/start.ts');
  const handle = await start(
    own,
    trigger.workflow,
    { ...request, idempotencyKey: identity },
    { trigger: { name: trigger.name, key }, load: (files) => loadEnabled(own.place, enabled, files) },
  );
  // A new run's own commit has settled the occasion. On Temporal, another machine may have made the run.
  if (!handle.repeated) return [handle];
  occasions.settle(number, 'started', { run: findRun(core, handle.id).number });
  return [];
}

/** Goes on until the queue is empty, or has to wait. `took` is told of each run at once. */
export async function workThrough(
  core: Core,
  stored: StoredTrigger,
  took: (handle: RunHandle) => void,
  mayGoOn: () => boolean,
): Promise<Stall | undefined> {
  const occasions = new Occasions(core.store.db, stored.number);
  while (mayGoOn()) {
    await refreshRuns(core, stored);
    const claimed = claim(core, stored.number);
    if (!claimed) return undefined;
    const { trigger, queued } = claimed;
    try {
      const handles = await act(core, trigger, queued);
      for (const handle of handles ?? []) took(handle);
      if (trigger.errors.start) new TriggerTables(core.store.db).setError(trigger.number, 'start', undefined);
      if (!handles) {
        occasions.setOwner(queued.number, undefined);
        return undefined;
      }
    } catch (error) {
      const isLocked = error instanceof LockHeld;
      const why = isLocked
        ? `It waits for the checkout, which the run ${error.holder.id} holds.`
        : describeError(error);
      occasions.setOwner(queued.number, undefined, why);
      if (isLocked) return { holder: error.holder.number };
      await noteFailure(core, trigger, 'start', why);
      return {};
    }
    // Timers and requests get their turn during a long queue.
    await new Promise(setImmediate);
  }
  return undefined;
}
