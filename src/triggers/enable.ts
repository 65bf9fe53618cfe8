import { refuseIfStartedByRun } from '../access/credentials.ts';
import { preflight, programOf } from '../app/admit.ts';
import type { EnableOptions } from '../app/api.ts';
import type { Core } from '../app/core.ts';
import { messageOf, Refusal } from '../errors/refusal.ts';
import type { Json } from '../expression/types.ts';
import type { Disabled, Enabled, EnabledTrigger } from '../record/triggers.ts';
import { isTiming } from '../workflow/triggers/types.ts';
import { ringBell } from '../workspace/bell.ts';
import { fileOf, findSource } from '../workspace/catalog.ts';
import { readConfig } from '../workspace/config.ts';
import { missingSecret } from '../workspace/named-secrets.ts';
import type { Config, Place } from '../workspace/types.ts';
import { arrive } from './arrival.ts';
import { copyInto, removeUnusedCopies } from './copy.ts';
import { nextTimes, summaryOf } from './list.ts';
import { Occasions } from './occasions.ts';
import { occasionOfItem } from './poll.ts';
import { runPoll } from './poll-command.ts';
import { checkAddresses, register, removeTriggers } from './register.ts';
import { isScheduled, removeSchedules, saveSchedules } from './schedules.ts';
import { type EnabledWorkflow, type Spec, type StoredTrigger, TriggerTables } from './tables.ts';
import { checkUnattended, loadNow, specsOf } from './workflow.ts';

type FirstLook = { items: Json[] } | { error: string };

function checkSecrets(place: Place, config: Config, specs: Spec[]): void {
  for (const { name, on } of specs) {
    const names = isTiming(on) ? [] : on.kind === 'poll' ? on.secrets : [on.secret];
    const missing = names.map((secret) => missingSecret(secret, place, config)).find(Boolean);
    if (missing) throw new Refusal('usage', `The trigger "${name}" cannot be enabled. ${missing}`);
  }
}

async function firstLook(place: Place, { name, on }: Spec, isNeeded?: boolean): Promise<FirstLook | undefined> {
  if (on.kind !== 'poll') return undefined;
  try {
    return { items: await runPoll(place, on) };
  } catch (error) {
    if (!isNeeded) return { error: messageOf(error) };
    throw new Refusal(
      'failed',
      `Nothing was enabled, because the items of "${name}" are not known. ${messageOf(error)}`,
    );
  }
}

/** Counts what a poll prints now. With `skip`, those that would start a run are stored as seen. */
function countItems(core: Core, trigger: StoredTrigger, items: Json[], skip?: boolean): Partial<EnabledTrigger> {
  const occasions = new Occasions(core.store.db, trigger.number);
  const all = items.map((item) => occasionOfItem(trigger, trigger.spec, item));
  const fresh = all.filter(({ state, identity = '' }) => state === 'queued' && !occasions.has(identity));
  for (const { key, identity } of skip ? fresh : [])
    arrive(core, trigger, { key, identity, state: 'skipped', reason: 'It was there when the trigger was enabled.' });
  return { items: items.length, newItems: skip ? 0 : new Set(fresh.map(({ identity }) => identity)).size };
}

export async function enable(core: Core, target: string, options: EnableOptions = {}): Promise<Enabled> {
  const { place, store, backend } = core;
  const { follow = false, skipExisting, dialect } = options;
  refuseIfStartedByRun(place, 'enable a workflow');
  const { loaded, files, fingerprint } = await loadNow(place, await findSource(place, target, { dialect }));
  const { name: workflow, file } = programOf(loaded).root;
  const specs = specsOf(loaded);
  if (specs.length === 0)
    throw new Refusal(
      'usage',
      `"${workflow}" has no triggers. Add one to ${file}, such as: triggers: {often: {every: 15m}}`,
    );
  await checkUnattended(place, loaded);
  const config = await readConfig(place);
  const setup = { drive: 'engine', floor: config.floor, flags: {} } as const;
  const warnings = await preflight(place, loaded, config, setup, !backend.isLocal);
  checkSecrets(place, config, specs);
  const uneven = specs.find(
    (spec) => isScheduled(core, { follow }, spec) && spec.on.kind === 'every' && spec.on.everyMs % 1000 > 0,
  );
  if (uneven)
    throw new Refusal('usage', `On Temporal, the "every" of "${uneven.name}" must be a whole number of seconds.`);
  const address = { project: place.project, workflow };
  checkAddresses(core, address, specs);
  const looks = new Map<string, FirstLook | undefined>();
  for (const spec of specs) looks.set(spec.name, await firstLook(place, spec, skipExisting));

  const copy = follow ? undefined : copyInto(store.home, files);
  const enabled: EnabledWorkflow = { ...address, definition: loaded.definition, copy, fingerprint, follow };
  const tables = new TriggerTables(store.db);
  const scheduled = specs.filter((spec) => isScheduled(core, enabled, spec));
  await removeSchedules(
    core,
    address,
    scheduled.map(({ name }) => name),
  );
  const triggers = store.db.transaction(() => {
    register(core, enabled, specs);
    return tables.of(address).map((trigger): EnabledTrigger => {
      const look = looks.get(trigger.name);
      const seen = look && 'items' in look ? countItems(core, trigger, look.items, skipExisting) : look;
      return { ...summaryOf(core, enabled, trigger, false), nextTimes: nextTimes(trigger), ...seen };
    });
  });
  ringBell(place.home);
  await saveSchedules(core, enabled, scheduled);
  removeUnusedCopies(store);
  return { ...address, file, follow, triggers, warnings };
}

/** The enabled workflow of this project that has this name or file. The file may be gone. */
export function findEnabled({ place, store }: Core, target: string): EnabledWorkflow | undefined {
  const tables = new TriggerTables(store.db);
  const file = fileOf(place, target);
  return file
    ? tables.workflows().find(({ project, definition }) => project === place.project && definition.root.file === file)
    : tables.workflow({ project: place.project, workflow: target });
}

export function notEnabled({ place, store }: Core, target: string): Refusal {
  const elsewhere = new TriggerTables(store.db).workflows().find(({ workflow }) => workflow === target)?.project;
  const advice = elsewhere ? `It is in ${elsewhere}: name that with --project.` : 'See what is with: tramline triggers';
  return new Refusal('not-found', `"${target}" is not enabled in ${place.project}. ${advice}`);
}

export async function disable(core: Core, target: string): Promise<Disabled> {
  const { store } = core;
  const enabled = findEnabled(core, target);
  if (!enabled) throw notEnabled(core, target);
  await removeSchedules(core, enabled);
  const dropped = store.db.transaction(() => {
    new TriggerTables(store.db).removeWorkflow(enabled);
    return removeTriggers(core, enabled);
  });
  return { workflow: enabled.workflow, project: enabled.project, dropped };
}
