// `floor.maxCostUsdPerDay`. A day runs from midnight to midnight in this machine's time zone.
import { withQuotas } from './database.ts';

const dayOf = (now: Date): string => `${now.getFullYear()}-${now.getMonth() + 1}-${now.getDate()}`;

export function addSpending(home: string, usd: number, now = new Date()): void {
  const sql = 'INSERT INTO spending VALUES (?, ?) ON CONFLICT (day) DO UPDATE SET usd = usd + excluded.usd';
  withQuotas(home, (db) => db.run(sql, dayOf(now), usd));
}

export function spentToday(home: string, now = new Date()): number {
  const row = withQuotas(home, (db) => db.get<{ usd: number }>('SELECT usd FROM spending WHERE day = ?', dayOf(now)));
  return Number((row?.usd ?? 0).toFixed(6));
}

/** Why no turn may start, and when one may again. */
export function overDailyLimit(
  home: string,
  limit: number,
  now = new Date(),
): { message: string; resetsAt: number } | undefined {
  const spent = spentToday(home, now);
  if (spent < limit) return undefined;
  return {
    message: `Agent turns have cost $${spent} today, and floor.maxCostUsdPerDay in the home's config.json allows $${limit}. No turn starts until tomorrow, unless that is raised.`,
    resetsAt: new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1).getTime(),
  };
}
