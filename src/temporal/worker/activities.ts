// The activities that need no checkout, which any worker takes.
import { apply } from '../../engine/apply.ts';
import type { Effect, Outcome } from '../../engine/effects.ts';
import type { Event } from '../../engine/events.ts';
import { answerQuery } from '../../engine/query.ts';
import { emptyRun, type RunState } from '../../engine/state.ts';
import { failedOutcome } from '../../runtime/perform.ts';
import { performCheck } from '../../runtime/performers/schema.ts';
import { readQueueTime } from '../../runtime/queue-time.ts';
import { FileValues } from '../../store/values.ts';
import { readConfig } from '../../workspace/config.ts';
import type { Place } from '../../workspace/types.ts';
import type { Service } from '../ports.ts';
import { pack } from '../protocol.ts';
import type { SharedFolder } from '../shared/folder.ts';
import type { Notifier } from './notifier.ts';
import { record, type Workplace } from './performer.ts';

function replay(shared: SharedFolder, run: string, scope: string): RunState {
  shared.requireRun(run);
  const state = emptyRun();
  for (const event of shared.events(run)) if (event.scope.startsWith(scope)) apply(state, event);
  return { ...state, scopes: new Map([...state.scopes].filter(([other]) => other === scope)) };
}

async function inspect(effect: Effect, values: FileValues, events: Iterable<Event>): Promise<Outcome> {
  if (effect.type === 'queue-time') return readQueueTime(events, effect);
  if (effect.type === 'read') return { type: 'read', result: answerQuery(effect.query, values) };
  if (effect.type === 'check') return performCheck(effect, values);
  throw new Error(`A "${effect.type}" effect needs a checkout.`);
}

export function activitiesOf(at: Workplace, place: Place, notifier: Notifier): Service['activities'] {
  const { shared } = at;
  return {
    async record({ run }, batch): Promise<void> {
      record(at, run, batch);
      notifier.recorded(run, batch);
    },
    replay: async ({ run }, scope) => pack(replay(shared, run, scope)),
    inspect({ run }, effect): Promise<Outcome> {
      shared.requireRun(run);
      return inspect(effect, new FileValues(shared.run(run)), shared.events(run)).catch(failedOutcome);
    },
    prepareScheduled: async (...asked) => (await import('./scheduled.ts')).prepareScheduled(shared, place, ...asked),
    needsPerson: async () => (await readConfig(place)).floor.via === 'person',
  };
}
