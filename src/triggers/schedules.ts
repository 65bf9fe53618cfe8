// The time triggers of a back end that keeps times itself, as Temporal does with Schedules.
import type { Core } from '../app/core.ts';
import { isTiming } from '../workflow/triggers/types.ts';
import { readEvent } from './event.ts';
import { Occasions } from './occasions.ts';
import { type Address, type EnabledWorkflow, type Spec, type StoredTrigger, TriggerTables } from './tables.ts';
import { coreAt, loadEnabled } from './workflow.ts';

const SHOWN_RUNS = 200;

/** The service keeps the times of a trigger that signals or follows its file, because a worker can do neither. */
export function isScheduled({ backend }: Core, { follow }: Pick<EnabledWorkflow, 'follow'>, spec: Spec): boolean {
  return backend.schedules !== undefined && isTiming(spec.on) && !spec.signal && !follow;
}

const hasSchedule = ({ spec, nextAt }: StoredTrigger): boolean => isTiming(spec.on) && nextAt === null;

/** Removes the Schedules of a workflow's triggers, but for those that are named. */
export async function removeSchedules(core: Core, address: Address, except: string[] = []): Promise<void> {
  for (const { name } of new TriggerTables(core.store.db).of(address).filter(hasSchedule))
    if (!except.includes(name)) await core.backend.schedules?.remove(core.place, address.workflow, name);
}

export async function saveSchedules(core: Core, enabled: EnabledWorkflow, specs: Spec[]): Promise<void> {
  const { place } = coreAt(core, enabled);
  for (const trigger of specs) {
    const reading = readEvent(trigger, undefined, '');
    if (reading.state !== 'queued' || 'event' in reading.request || !isTiming(trigger.on)) continue;
    const asked = { trigger, on: trigger.on, request: reading.request };
    await core.backend.schedules?.save(place, { ...asked, load: (files) => loadEnabled(place, enabled, files) });
  }
}

/** Adds to a trigger's history the runs that its Schedule has started. */
export function learnOfRuns({ store }: Core, trigger: StoredTrigger): void {
  if (!hasSchedule(trigger)) return;
  const occasions = new Occasions(store.db, trigger.number);
  const { workflow, project, name } = trigger;
  store.db.transaction(() => {
    for (const { number, setup } of store.list({ workflow, project, limit: SHOWN_RUNS }).reverse()) {
      if (setup.trigger?.name !== name || !setup.key) continue;
      const { key } = setup.trigger;
      occasions.add({ key, identity: setup.key.value, state: 'started', run: number, at: Date.parse(key) });
    }
  });
}
