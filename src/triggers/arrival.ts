// The one way in which an occasion is stored, whatever its kind.
import type { Core } from '../app/core.ts';
import { startOf } from '../errors/shorten.ts';
import { digestOf } from '../workspace/files.ts';
import type { Reading } from './event.ts';
import { type NewOccasion, Occasions } from './occasions.ts';
import type { StoredTrigger } from './tables.ts';

export const LONGEST_QUEUE = 1000;
const LONGEST_SHOWN_KEY = 500;

type Named = Pick<StoredTrigger, 'project' | 'workflow' | 'name'>;

/** An event that was filtered or refused does not use its key up, so each state has identities of its own. */
export function identityOf({ project, workflow, name }: Named, state: Reading['state'], key: string): string {
  return `trigger:${digestOf(JSON.stringify([project, workflow, name, state, key])).slice(0, 40)}`;
}

export function shownKey(key: string): string {
  return startOf(key, LONGEST_SHOWN_KEY);
}

/** Call it before `arrive`: on Temporal, a run's end is only learnt by looking. */
export async function refreshRuns({ backend, store }: Core, trigger: StoredTrigger): Promise<void> {
  for (const { number } of backend.isLocal ? [] : new Occasions(store.db, trigger.number).going()) {
    const run = store.get(number);
    if (run) await backend.refresh(run);
  }
}

function whySkipped(occasions: Occasions, { spec }: StoredTrigger): string | undefined {
  if (spec.overlap !== 'skip' || spec.signal) return undefined;
  const [run] = occasions.going();
  if (run) return `The run ${run.id} was still ${run.status === 'paused' ? 'paused' : 'going'}.`;
  return occasions.first() && 'The one before it was still queued.';
}

/** Call it in a transaction. It gives the occasion's number, or nothing if its identity has been seen. */
export function arrive({ store }: Core, trigger: StoredTrigger, occasion: NewOccasion): number | undefined {
  const occasions = new Occasions(store.db, trigger.number);
  if (occasion.identity && occasions.has(occasion.identity)) return undefined;
  const reason = occasion.state === 'queued' ? whySkipped(occasions, trigger) : undefined;
  const skipped = reason ? { state: 'skipped' as const, reason, request: undefined } : {};
  return occasions.add({ ...occasion, key: shownKey(occasion.key), ...skipped });
}
