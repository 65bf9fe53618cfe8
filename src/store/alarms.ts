import type { Database } from './database.ts';

/** The index of when runs are due, in milliseconds since the epoch. A run that is at work keeps its own time. */
export class Alarms {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  of(run: number): number | undefined {
    return this.db.get<{ at: number }>('SELECT at FROM alarms WHERE run = ?', run)?.at;
  }

  set(run: number, at: number | undefined): void {
    if (at === undefined) this.db.run('DELETE FROM alarms WHERE run = ?', run);
    else this.db.run('INSERT OR REPLACE INTO alarms VALUES (?, ?)', run, at);
  }

  /** The runs' numbers, the longest overdue first. */
  due(now: number): number[] {
    return this.db.all<{ run: number }>('SELECT run FROM alarms WHERE at <= ? ORDER BY at', now).map(({ run }) => run);
  }

  firstAfter(now: number): number | undefined {
    return this.db.get<{ at: number }>('SELECT at FROM alarms WHERE at > ? ORDER BY at LIMIT 1', now)?.at;
  }
}
