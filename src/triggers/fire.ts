// `tramline triggers fire`: one occasion, by hand.
import { randomUUID } from 'node:crypto';
import { programOf } from '../app/admit.ts';
import type { Fired, RunHandle } from '../app/api.ts';
import type { Core } from '../app/core.ts';
import { reconcile } from '../app/overview.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Json } from '../expression/types.ts';
import { didYouMean } from '../workflow/suggest.ts';
import { isTiming } from '../workflow/triggers/types.ts';
import { ringBell } from '../workspace/bell.ts';
import { findSource } from '../workspace/catalog.ts';
import { arrive, identityOf, refreshRuns, shownKey } from './arrival.ts';
import { findEnabled } from './enable.ts';
import { readEvent } from './event.ts';
import { followFiles } from './follow.ts';
import { type NewOccasion, Occasions } from './occasions.ts';
import { occasionOfItem } from './poll.ts';
import { runPoll } from './poll-command.ts';
import { workThrough } from './queue.ts';
import { learnOfRuns } from './schedules.ts';
import { type Address, type Spec, TriggerTables } from './tables.ts';
import { loadNow, specsOf } from './workflow.ts';

function noSuchTrigger(workflow: string, name: string, all: { name: string }[]): Refusal {
  const names = all.map((one) => one.name);
  const known = names.length > 0 ? `It has: ${names.join(', ')}.` : 'It has none.';
  return new Refusal('not-found', `"${workflow}" has no trigger "${name}".${didYouMean(name, names)} ${known}`);
}

/** A given event uses up no key. With none, a poll is run, and its first new item is taken for good. */
async function occasionOf(core: Core, address: Address, spec: Spec, event: Json | undefined): Promise<NewOccasion> {
  const { name, on } = spec;
  const trigger = { ...address, name };
  if (isTiming(on) && event !== undefined)
    throw new Refusal('usage', `"${name}" is a trigger of times, so it takes no event.`);
  if (on.kind === 'webhook' && event === undefined)
    throw new Refusal('usage', `"${name}" is a webhook. Give the body of a delivery with --event JSON.`);
  if (on.kind === 'poll' && event === undefined) {
    const seen = new Occasions(core.store.db, 0);
    const all = (await runPoll(core.place, on)).map((item) => occasionOfItem(trigger, spec, item));
    const fresh = all.find(({ state, identity = '' }) => state === 'queued' && !seen.has(identity));
    if (fresh) return fresh;
    const unfit = all.find(({ state }) => state === 'refused') ?? all.find(({ reason }) => reason);
    const advice = `${unfit ? `One was ${unfit.state}: ${unfit.reason} ` : ''}Give one with --event JSON.`;
    throw new Refusal('failed', `The poll of "${name}" prints no new item that fits. ${advice}`);
  }
  const reading = readEvent(spec, event, on.kind === 'poll' ? undefined : new Date().toISOString());
  if (reading.state === 'refused') throw new Refusal('usage', `The event does not fit "${name}". ${reading.reason}`);
  return { ...reading, identity: identityOf(trigger, reading.state, randomUUID()) };
}

/** A workflow that is not enabled has no queue and no history. Its file is run as it is, as `run` would. */
async function fireOnce(core: Core, target: string, name: string, event: Json | undefined): Promise<Fired> {
  const { loaded } = await loadNow(core.place, await findSource(core.place, target));
  const address = { project: core.place.project, workflow: programOf(loaded).root.name };
  const spec = specsOf(loaded).find((one) => one.name === name);
  if (!spec) throw noSuchTrigger(target, name, loaded.triggers);
  const { key, state, reason = null, request } = await occasionOf(core, address, spec, event);
  const at = new Date().toISOString();
  const occasion = { number: 0, key: shownKey(key), at, state, reason, run: null, runStatus: null };
  if (!request) return { occasion, handles: [] };
  if ('event' in request)
    throw new Refusal('usage', `"${name}" sends a signal, which needs it enabled: tramline enable ${target}`);
  const { start } = await import('../app/start.ts');
  const handle = await start(core, target, request, { trigger: { name, key: occasion.key } });
  return { occasion: { ...occasion, state: 'started', run: handle.id, runStatus: 'running' }, handles: [handle] };
}

export async function fire(core: Core, target: string, name: string, event?: Json): Promise<Fired> {
  const { db } = core.store;
  const enabled = findEnabled(core, target);
  if (!enabled) return fireOnce(core, target, name, event);
  await followFiles(core, enabled.workflow);
  const all = new TriggerTables(db).of(enabled);
  const trigger = all.find((one) => one.name === name);
  if (!trigger) throw noSuchTrigger(target, name, all);
  const { project, workflow } = enabled;
  const fresh = await occasionOf(core, { project, workflow }, trigger.spec, event);
  await reconcile(core);
  learnOfRuns(core, trigger);
  await refreshRuns(core, trigger);
  const occasions = new Occasions(db, trigger.number);
  const number = db.transaction(() => arrive(core, trigger, fresh));
  if (number === undefined) throw new Refusal('conflict', 'The service has just taken that item.');

  // Whatever else is queued is the service's to start, because this process will not stay for it.
  const handles: RunHandle[] = [];
  const mayGoOn = (): boolean => occasions.first()?.number === number;
  await workThrough(core, trigger, (handle) => handles.push(handle), mayGoOn);
  ringBell(core.place.home);
  const [occasion] = occasions.history(1, number + 1);
  if (!occasion) throw new Error('The occasion is gone.');
  return { occasion, handles };
}
