// Records a workflow's triggers, in place of those that it had.
import type { Core } from '../app/core.ts';
import { Refusal } from '../errors/refusal.ts';
import { isTiming } from '../workflow/triggers/types.ts';
import { Occasions } from './occasions.ts';
import { isScheduled } from './schedules.ts';
import { type Address, type EnabledWorkflow, type Spec, TriggerTables } from './tables.ts';
import { timeAfter } from './times.ts';

/** A webhook's address has no project in it. */
export function checkAddresses({ store }: Core, { project, workflow }: Address, specs: Spec[]): void {
  for (const { name } of specs.filter(({ on }) => on.kind === 'webhook')) {
    const others = new TriggerTables(store.db).named(workflow, name);
    const other = others.find((one) => one.project !== project && one.spec.on.kind === 'webhook');
    if (!other) continue;
    const advice = 'Disable it there, or give this trigger another name.';
    throw new Refusal('conflict', `/hooks/${workflow}/${name} is already enabled in ${other.project}. ${advice}`);
  }
}

/** Call it in a transaction. It gives how many queued occasions were dropped with the triggers that are gone. */
export function removeTriggers({ store }: Core, address: Address, except: Spec[] = []): number {
  const tables = new TriggerTables(store.db);
  let dropped = 0;
  for (const { number, name } of tables.of(address)) {
    if (except.some((spec) => spec.name === name)) continue;
    tables.remove(number);
    dropped += new Occasions(store.db, number).drop('Its trigger was disabled first.');
  }
  return dropped;
}

/** Call it in a transaction. A trigger whose times are as they were keeps its next one. */
export function register(core: Core, enabled: EnabledWorkflow, specs: Spec[]): void {
  const tables = new TriggerTables(core.store.db);
  const before = tables.of(enabled);
  const now = Date.now();
  checkAddresses(core, enabled, specs);
  removeTriggers(core, enabled, specs);
  tables.saveWorkflow(enabled);
  for (const spec of specs) {
    const { on } = spec;
    const same = before.find((one) => one.name === spec.name && JSON.stringify(one.spec.on) === JSON.stringify(on));
    if (!isTiming(on)) tables.save(enabled, spec, on.kind === 'poll' ? now : null, now);
    else if (isScheduled(core, enabled, spec)) tables.save(enabled, spec, null, now);
    else tables.save(enabled, spec, same?.nextAt ?? timeAfter(on, now) ?? null, same?.setAt ?? now);
  }
}
