// A Schedule reads a cron line in its own way: it wants both the day and the weekday to match, has no `L`, `W` or `#`,
// leaves out a time that the clocks skip, and repeats one that they pass twice. So it is given at least the line's times,
// and a worker drops those that are too many.
import { cronAfter, cronFields } from '../../workflow/triggers/cron.ts';
import type { Timing } from '../../workflow/triggers/types.ts';
import type { Calendar, ScheduleTimes } from '../ports.ts';

const DAY_MS = 86_400_000;
/** How far ahead the skipped times are listed. */
const DAYS_AHEAD = 20 * 366;
/** Croner's mark for each week of the month. */
const ANY_WEEK = 63;

type Cron = Extract<Timing, { kind: 'cron' }>;
type Reading = Record<'year' | 'month' | 'day' | 'hour' | 'minute' | 'second', number>;

function clockIn(timeZone: string | undefined): (at: number) => Reading {
  const fields = {
    year: 'numeric',
    month: 'numeric',
    day: 'numeric',
    hour: 'numeric',
    minute: 'numeric',
    second: 'numeric',
  } as const;
  const format = new Intl.DateTimeFormat('en', { ...fields, timeZone, hourCycle: 'h23' });
  return (at) =>
    Object.fromEntries(format.formatToParts(at).map(({ type, value }) => [type, Number(value)])) as Reading;
}

const listed = (marks: number[], first: number): number[] =>
  marks.flatMap((mark, index) => (mark ? index + first : []));

function hasTimeOfDay({ line }: Cron, { hour, minute, second }: Reading): boolean {
  const fields = cronFields(line);
  return Boolean(fields.hour[hour] && fields.minute[minute] && fields.second[second]);
}

/** The times at which the line runs because its own are skipped, as when 02:00 becomes 03:00. */
function movedTimes(on: Cron, now: number): Calendar[] {
  const clock = clockIn(on.timezone);
  const timeOfDay = (at: number): number => clock(at).hour * 60 + clock(at).minute;
  const moved: Calendar[] = [];
  for (let from = now; from < now + DAYS_AHEAD * DAY_MS; from += 7 * DAY_MS) {
    if (timeOfDay(from) === timeOfDay(from + 7 * DAY_MS)) continue;
    let at = cronAfter(on.line, on.timezone, from);
    for (; at !== undefined && at <= from + 7 * DAY_MS; at = cronAfter(on.line, on.timezone, at)) {
      const { year, month, day, hour, minute, second } = clock(at);
      if (!hasTimeOfDay(on, clock(at)))
        moved.push({ year: [year], month: [month], day: [day], hour: [hour], minute: [minute], second: [second] });
    }
  }
  return moved;
}

export function scheduleTimes(on: Timing, now: number): ScheduleTimes {
  if (on.kind === 'every') return { everyMs: on.everyMs };
  const fields = cronFields(on.line);
  const isPlain =
    (fields.starDOM || fields.starDOW) &&
    !(fields.lastDayOfMonth || fields.lastWeekday || fields.nearestWeekdays.some(Boolean)) &&
    fields.dayOfWeek.every((weeks) => weeks === 0 || weeks === ANY_WEEK);
  const usual: Calendar = {
    second: listed(fields.second, 0),
    minute: listed(fields.minute, 0),
    hour: listed(fields.hour, 0),
    month: listed(fields.month, 1),
    ...(isPlain && { day: listed(fields.day, 1), weekday: listed(fields.dayOfWeek, 0) }),
  };
  return { timezone: on.timezone, calendars: [usual, ...(fields.isFixedTime ? movedTimes(on, now) : [])] };
}

/** Whether the Schedule fired at a time that the line does not have. Somebody who triggers it by hand does so at another. */
export function isSurplus(on: Timing, at: number): boolean {
  return (
    on.kind === 'cron' && hasTimeOfDay(on, clockIn(on.timezone)(at)) && cronAfter(on.line, on.timezone, at - 1) !== at
  );
}
