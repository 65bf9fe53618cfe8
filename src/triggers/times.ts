// The `cron` and `every` triggers.
import type { Core } from '../app/core.ts';
import { cronAfter } from '../workflow/triggers/cron.ts';
import { isTiming, type Timing } from '../workflow/triggers/types.ts';
import { arrive, identityOf, LONGEST_QUEUE } from './arrival.ts';
import { readEvent } from './event.ts';
import { Occasions } from './occasions.ts';
import { TriggerTables } from './tables.ts';

/** A time that is noticed later than this was missed, as when the machine slept. */
export const LATEST_MS = 60_000;
/** As in Vixie cron, a clock that goes back further than this has been corrected, and the times start again from it. */
const LONGEST_SETBACK_MS = 3 * 3_600_000;
const KEPT_OCCASIONS = 1000;

/** The first time after an instant. `known` is any one of the times of an `every`. */
export function timeAfter(on: Timing, after: number, known = after): number | undefined {
  if (on.kind === 'cron') return cronAfter(on.line, on.timezone, after);
  return known + (Math.floor((after - known) / on.everyMs) + 1) * on.everyMs;
}

export interface Due {
  /** The first of the times that came while nothing was watching. */
  missed?: number;
  onTime: number[];
  next?: number;
}

/** The times from `first` up to `now`. This process has been watching `since`. */
export function dueTimes(on: Timing, first: number, since: number, now: number): Due {
  const after = (instant: number): number | undefined => timeAfter(on, instant, first);
  const interval = (after(first) ?? Number.POSITIVE_INFINITY) - first;
  // `tramline wake` always starts a little after the time that it is for, and cron runs it at most once a minute.
  const grace = interval < 60_000 ? 0 : Math.min(LATEST_MS, interval / 4);
  const from = Math.max(Math.min(since, now - grace), now - LATEST_MS);
  const due: Due = first < from ? { missed: first, onTime: [], next: after(from - 1) } : { onTime: [], next: first };
  for (; due.next !== undefined && due.next <= now; due.next = after(due.next)) due.onTime.push(due.next);
  return due;
}

/** Stores the occasions of a trigger whose time has come, together with its next time. */
export function passTime(core: Core, number: number, since: number): void {
  const { db } = core.store;
  const tables = new TriggerTables(db);
  const occasions = new Occasions(db, number);
  db.transaction(() => {
    const trigger = tables.get(number);
    const now = Date.now();
    if (!trigger || trigger.nextAt === null || !isTiming(trigger.spec.on)) return;
    const { on } = trigger.spec;
    if (trigger.setAt - now > LONGEST_SETBACK_MS) tables.setNext(number, timeAfter(on, now, trigger.nextAt), now);
    if (trigger.nextAt > now) return;

    const add = (time: number, skipped?: string): void => {
      const key = new Date(time).toISOString();
      const identity = identityOf(trigger, 'queued', key);
      const reason = skipped ?? (occasions.queued() >= LONGEST_QUEUE ? 'The queue was full.' : undefined);
      const occasion = reason ? { key, state: 'skipped' as const, reason } : readEvent(trigger.spec, undefined, key);
      arrive(core, trigger, { ...occasion, identity });
    };
    const { missed, onTime, next } = dueTimes(on, trigger.nextAt, since, now);
    const isMadeUp = on.missed === 'once' && onTime.length === 0;
    if (missed !== undefined) add(missed, isMadeUp ? undefined : 'It was missed while no service was running.');
    for (const time of onTime) add(time);
    tables.setNext(number, next, now);
    occasions.trim(KEPT_OCCASIONS, 'times');
  });
}
