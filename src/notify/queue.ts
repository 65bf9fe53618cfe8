// Putting notifications into the outbox. Every run loads this file, and only one that has something to send loads the rest.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Core } from '../app/core.ts';
import type { Event } from '../engine/events.ts';
import { messageOf } from '../errors/refusal.ts';
import { Outbox } from '../store/outbox.ts';
import { isToBeRecovered } from '../store/store.ts';
import { digestOf } from '../workspace/files.ts';
import type { Place } from '../workspace/types.ts';
import type { FailedTrigger, Notification, Subject } from './types.ts';

/** A transaction cannot wait for the config's parser to load. A wrong yes costs one row, which the sender drops. */
export function mayNotify({ home }: Place): boolean {
  try {
    return readFileSync(join(home, 'config.json'), 'utf8').includes('"notify"');
  } catch {
    return false;
  }
}

/** Each gate that opens is one notification, whether or not the run pauses, and so is the run's end. */
export function subjectOf(run: string, event: Event): Subject | undefined {
  if (event.type === 'gate.opened')
    return { event: 'waiting', run, gate: event.scope + event.node, question: event.message };
  if (event.type === 'run.ended' && event.scope === '') return { event: event.status, run, error: event.error };
  return undefined;
}

/** Gives the ids to send. A subject whose `key` is in the outbox already is left out. */
export function enqueue({ place, store }: Core, subjects: { subject: Subject; key?: string }[]): string[] {
  if (subjects.length === 0 || !mayNotify(place)) return [];
  const outbox = new Outbox<Notification>(store.db);
  return subjects.flatMap(({ subject, key }) => {
    const id = `msg_${key === undefined ? randomBytes(16).toString('hex') : digestOf(key).slice(0, 32)}`;
    return outbox.add(id, { subject, done: [] }) ? id : [];
  });
}

/** Call it in the transaction that appends the events, and `sendNow` after the commit. */
export function enqueueEvents(core: Core, run: string, events: Event[]): string[] {
  // A run that the service is to resume has not failed yet. The service says so if it gives up.
  const goesOn = (event: Event): boolean =>
    event.type === 'run.ended' &&
    event.scope === '' &&
    core.store.withPrefix(run).some((stored) => isToBeRecovered(stored, event));
  const subjects = events.flatMap((event) => (goesOn(event) ? [] : (subjectOf(run, event) ?? [])));
  return enqueue(
    core,
    subjects.map((subject) => ({ subject })),
  );
}

/** Makes the first attempt. A failure is a warning, and changes no run. It never rejects. */
export async function sendNow(core: Core, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const problems = await import('./send.ts')
    .then(({ send }) => send(core, ids))
    .catch((error: unknown) => [`A notification was not sent: ${messageOf(error)}`]);
  for (const problem of problems) process.stderr.write(`warning: ${problem}\n`);
}

/** The row is stored before this returns, so inside a transaction it is part of that one. The promise never rejects. */
export function notifyTriggerFailed(core: Core, trigger: FailedTrigger, error: string): Promise<void> {
  const { workflow, name, project } = trigger;
  const subject: Subject = { event: 'trigger-failed', trigger: { workflow, name, project }, error };
  return sendNow(core, enqueue(core, [{ subject }]));
}
