// A start's idempotency key and labels.
import { Refusal } from '../errors/refusal.ts';
import type { RunHandle, StartOptions } from './api.ts';
import { type Core, handleOf } from './core.ts';

const LONGEST = 1000;
const MOST_LABELS = 64;

/** Each is stored in a column of its own, where SQLite's bindings would cut it at a NUL. */
function checkText(what: string, text: unknown, shortest: number): void {
  if (typeof text === 'string' && text.length >= shortest && text.length <= LONGEST && !/[\p{Cc}\p{Cs}]/u.test(text))
    return;
  throw new Refusal('usage', `${what} must be text of ${shortest} to 1,000 characters, with no control characters.`);
}

export function checkKeyAndLabels({ idempotencyKey, labels = {} }: StartOptions): void {
  if (idempotencyKey !== undefined) checkText('An idempotency key', idempotencyKey, 1);
  if (Object.keys(labels).length > MOST_LABELS)
    throw new Refusal('usage', `A run takes at most ${MOST_LABELS} labels.`);
  for (const [name, value] of Object.entries(labels)) {
    checkText("A label's name", name, 1);
    checkText(`The label "${name}"`, value, 0);
  }
}

/** The run that a start with this key has already made. Its workflow's file may have changed or gone since. */
export function earlierStart(core: Core, target: string, key: string | undefined): RunHandle | undefined {
  const run = key === undefined ? undefined : core.store.withKey(key);
  if (!run) return undefined;
  // Each machine of a cluster has the project at a path of its own.
  const isSameProject = !core.backend.isLocal || run.project === core.place.project;
  if (isSameProject && run.setup.key?.target === target) return { ...handleOf(core, run, 0), repeated: true };
  throw new Refusal(
    'conflict',
    `The idempotency key "${key}" has already started the run ${run.id}, of "${run.setup.key?.target}" in ${run.project}. Use another key.`,
  );
}
