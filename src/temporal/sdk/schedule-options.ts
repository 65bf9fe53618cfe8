import { type CalendarSpec, DAYS_OF_WEEK, MONTHS, type ScheduleOptions } from '@temporalio/client';
import type { Calendar, Schedule } from '../ports.ts';
import { SCHEDULED_TYPE } from '../protocol.ts';

const OVERLAP = { skip: 'SKIP', queue: 'BUFFER_ALL', allow: 'ALLOW_ALL' } as const;

function calendarSpec({ year, month, day, weekday, ...time }: Calendar): CalendarSpec {
  return {
    ...time,
    year: year ?? '*',
    month: MONTHS.filter((_, index) => month.includes(index + 1)),
    dayOfMonth: day ?? '*',
    dayOfWeek: weekday ? DAYS_OF_WEEK.filter((_, index) => weekday.includes(index)) : '*',
  };
}

export function scheduleOptions(
  id: string,
  { taskQueue, times, overlap, makesUp }: Schedule,
): Pick<ScheduleOptions, 'spec' | 'action' | 'policies'> {
  return {
    spec:
      'everyMs' in times
        ? { intervals: [{ every: times.everyMs }] }
        : { calendars: times.calendars.map(calendarSpec), timezone: times.timezone },
    action: { type: 'startWorkflow', workflowType: SCHEDULED_TYPE, workflowId: id, taskQueue, args: [id] },
    policies: { overlap: OVERLAP[overlap], catchupWindow: makesUp ? '365 days' : '1 minute' },
  };
}
