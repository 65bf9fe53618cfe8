import type { HistoryQuery } from '../app/api.ts';
import type { Core } from '../app/core.ts';
import { iso } from '../app/show-value.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Occasion, TriggerSummary } from '../record/triggers.ts';
import { mask } from '../runtime/secrets.ts';
import { describeTrigger } from '../workflow/triggers/describe.ts';
import { isTiming } from '../workflow/triggers/types.ts';
import { followFiles } from './follow.ts';
import { Occasions } from './occasions.ts';
import { learnOfRuns } from './schedules.ts';
import { type EnabledWorkflow, type StoredTrigger, TriggerTables } from './tables.ts';
import { timeAfter } from './times.ts';
import { coreAt, currentSource, loadNow } from './workflow.ts';

const SHOWN_TIMES = 3;
const DEFAULT_LIMIT = 50;

export function nextTimes({ spec: { on }, nextAt }: StoredTrigger): string[] {
  if (!isTiming(on)) return [];
  const times: string[] = [];
  // A Schedule's next time is not stored, and its interval counts from 1970.
  let at = nextAt ?? timeAfter(on, Date.now(), 0);
  for (; at !== undefined && times.length < SHOWN_TIMES; at = timeAfter(on, at)) times.push(iso(at));
  return times;
}

export function summaryOf(
  { store, secrets }: Core,
  { follow }: EnabledWorkflow,
  trigger: StoredTrigger,
  changed: boolean,
): TriggerSummary {
  const { workflow, name, project, spec, nextAt, errors } = trigger;
  const occasions = new Occasions(store.db, trigger.number);
  return {
    workflow,
    name,
    kind: spec.on.kind,
    project,
    changed,
    nextAt: nextAt === null ? (nextTimes(trigger)[0] ?? null) : iso(nextAt),
    lastAt: occasions.history(1)[0]?.at ?? null,
    lastRun: occasions.history(1, undefined, 'started')[0]?.run ?? null,
    ...mask({ error: errors.start ?? errors.source ?? null, on: describeTrigger(workflow, spec) }, secrets),
    follow,
    queued: occasions.queued(),
  };
}

async function hasChanged(core: Core, enabled: EnabledWorkflow): Promise<boolean> {
  const { place } = coreAt(core, { project: enabled.project });
  try {
    return (await loadNow(place, await currentSource(place, enabled))).fingerprint !== enabled.fingerprint;
  } catch (error) {
    if (error instanceof Refusal) return true;
    throw error;
  }
}

/** The triggers of every project in the home. */
export async function listTriggers(core: Core): Promise<TriggerSummary[]> {
  const tables = new TriggerTables(core.store.db);
  const summaries: TriggerSummary[] = [];
  await followFiles(core);
  for (const enabled of tables.workflows()) {
    const changed = !enabled.follow && (await hasChanged(core, enabled));
    for (const trigger of tables.of(enabled)) learnOfRuns(core, trigger);
    summaries.push(...tables.of(enabled).map((trigger) => summaryOf(core, enabled, trigger, changed)));
  }
  return summaries;
}

export function historyOf(core: Core, workflow: string, name: string, query: HistoryQuery = {}): Occasion[] {
  const { store, place, secrets } = core;
  const trigger = new TriggerTables(store.db).named(workflow, name).find(({ project }) => project === place.project);
  if (!trigger) {
    const advice = 'See those that are with: tramline triggers';
    throw new Refusal('not-found', `No trigger "${name}" of "${workflow}" is enabled in ${place.project}. ${advice}`);
  }
  learnOfRuns(core, trigger);
  return mask(new Occasions(store.db, trigger.number).history(query.limit ?? DEFAULT_LIMIT, query.before), secrets);
}
