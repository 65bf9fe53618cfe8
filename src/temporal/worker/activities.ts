// The activities that need no checkout, which any worker takes.
import { coreOver, findRun } from '../../app/core.ts';
import { isNotified, notify } from '../../app/notify.ts';
import { apply } from '../../engine/apply.ts';
import type { Effect, Outcome } from '../../engine/effects.ts';
import type { Event } from '../../engine/events.ts';
import { answerQuery } from '../../engine/query.ts';
import { emptyRun, type RunState } from '../../engine/state.ts';
import { messageOf } from '../../errors/refusal.ts';
import { failedOutcome } from '../../runtime/perform.ts';
import { performCheck } from '../../runtime/performers/schema.ts';
import { FileValues } from '../../store/values.ts';
import { readConfig } from '../../workspace/config.ts';
import type { Place } from '../../workspace/types.ts';
import { TemporalBackend } from '../client/backend.ts';
import type { Service } from '../ports.ts';
import { pack } from '../protocol.ts';
import type { ClusterSettings } from '../settings.ts';
import { isEvent, type SharedFolder } from '../shared/folder.ts';
import { record, type Workplace } from './performer.ts';

function replay(shared: SharedFolder, run: string, scope: string): RunState {
  shared.requireRun(run);
  const state = emptyRun();
  for (const event of shared.events(run)) if (event.scope.startsWith(scope)) apply(state, event);
  return { ...state, scopes: new Map([...state.scopes].filter(([other]) => other === scope)) };
}

async function inspect(effect: Effect, values: FileValues): Promise<Outcome> {
  if (effect.type === 'read') return { type: 'read', result: answerQuery(effect.query, values) };
  if (effect.type === 'check') return performCheck(effect, values);
  throw new Error(`A "${effect.type}" effect needs a checkout.`);
}

/** Runs the `notify` command of the worker's home. Without one, the worker keeps no mirror. */
async function announce(place: Place, settings: ClusterSettings, id: string, events: Event[]): Promise<void> {
  if (!(await readConfig(place)).notify) return;
  const backend = new TemporalBackend(place, settings);
  try {
    backend.mirror.catchUp(id);
    const core = coreOver(backend, place);
    await notify(core, findRun(core, id), events);
  } finally {
    await backend.close();
  }
}

export function activitiesOf(at: Workplace, place: Place, settings: ClusterSettings): Service['activities'] {
  const { shared } = at;
  return {
    async record({ run }, batch): Promise<void> {
      record(at, run, batch);
      const events = batch.entries.filter(isEvent).filter(isNotified);
      if (events.length === 0) return;
      announce(place, settings, run, events).catch((error: unknown) => {
        process.stderr.write(`warning: The notify command was not run: ${messageOf(error)}\n`);
      });
    },
    replay: async ({ run }, scope) => pack(replay(shared, run, scope)),
    inspect({ run }, effect): Promise<Outcome> {
      shared.requireRun(run);
      return inspect(effect, new FileValues(shared.run(run))).catch(failedOutcome);
    },
    needsPerson: async () => (await readConfig(place)).floor.via === 'person',
  };
}
