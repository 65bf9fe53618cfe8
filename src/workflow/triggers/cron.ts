import { Cron, CronPattern } from 'croner';
import { messageOf } from '../../errors/refusal.ts';

/** As in Vixie cron, `5/10` is allowed, and `30 2,14 * * *` runs once on a day when the clocks change. */
const OPTIONS = { mode: '5-or-6-parts', sloppyRanges: true, fixedTimeRule: 'no-wildcard' } as const;

/** The line's first time after an instant, in milliseconds since the epoch. */
export function cronAfter(line: string, timezone: string | undefined, after: number): number | undefined {
  return new Cron(line, { ...OPTIONS, timezone }).nextRun(new Date(after))?.getTime();
}

/** It throws if the line is not valid. */
export function cronFields(line: string): CronPattern {
  return new CronPattern(line, undefined, OPTIONS);
}

/** What is wrong with a line, as the end of a sentence. */
export function cronProblem(line: string): string | undefined {
  const fields = line.trim().split(/\s+/).length;
  if (!line.trim().startsWith('@') && fields !== 5 && fields !== 6)
    return `it has ${fields} of the five fields: minute, hour, day, month and weekday`;
  try {
    cronFields(line);
    return cronAfter(line, 'UTC', 0) === undefined ? 'no day ever matches it' : undefined;
  } catch (error) {
    return messageOf(error).replace(/^Cron\w+: |\.$/g, '');
  }
}

export function isTimezone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return true;
  } catch {
    return false;
  }
}
