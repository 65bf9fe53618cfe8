// Notifications that have not yet reached all their targets. A row is written in its event's transaction.
import { type Identity, isAlive, ownIdentity } from '../process/identity.ts';
import type { Database } from './database.ts';

/** After this long, another process takes a row from a holder that is alive but stuck. No row waits longer for a retry. */
export const HOLD_MS = 15 * 60_000;

export interface OutboxRow<Body> {
  id: string;
  created: number;
  /** Those that have failed. */
  attempts: number;
  body: Body;
}

interface Schedule {
  id: string;
  due: number;
  holder: string | null;
}

export class Outbox<Body> {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  /** The row is held by this process, which is to send it at once. False if it is there already. */
  add(id: string, body: Body): boolean {
    const now = Date.now();
    const sql = 'INSERT OR IGNORE INTO outbox (id, created, due, holder, attempts, body) VALUES (?, ?, ?, ?, 0, ?)';
    return this.db.run(sql, id, now, now + HOLD_MS, JSON.stringify(ownIdentity()), JSON.stringify(body)).changes > 0;
  }

  get(id: string): OutboxRow<Body> | undefined {
    const row = this.db.get<OutboxRow<string>>('SELECT id, created, attempts, body FROM outbox WHERE id = ?', id);
    return row && { ...row, body: this.db.parse(row.body) };
  }

  private dueIds(): string[] {
    const now = Date.now();
    const isDue = ({ due, holder }: Schedule): boolean =>
      // A time that is further off than any wait means that the clock has been set back.
      due <= now || due > now + HOLD_MS || (holder !== null && !isAlive(this.db.parse<Identity>(holder)));
    const rows = this.db.all<Schedule>('SELECT id, due, holder FROM outbox ORDER BY number');
    return rows.filter(isDue).map(({ id }) => id);
  }

  /** Holds the rows whose time has come or whose holder has died, oldest first. */
  takeDue(): string[] {
    if (this.dueIds().length === 0) return [];
    return this.db.transaction(() => {
      const ids = this.dueIds();
      const holder = JSON.stringify(ownIdentity());
      for (const id of ids)
        this.db.run('UPDATE outbox SET holder = ?, due = ? WHERE id = ?', holder, Date.now() + HOLD_MS, id);
      return ids;
    });
  }

  nextDue(): number | undefined {
    return this.db.get<{ due: number | null }>('SELECT min(due) AS due FROM outbox')?.due ?? undefined;
  }

  save({ id, body }: OutboxRow<Body>): void {
    this.db.run('UPDATE outbox SET body = ? WHERE id = ?', JSON.stringify(body), id);
  }

  /** Lets go of the row, for whichever process is there after the wait. */
  retryLater({ id, body }: OutboxRow<Body>, waitMs: number): void {
    const sql = 'UPDATE outbox SET holder = NULL, due = ?, attempts = attempts + 1, body = ? WHERE id = ?';
    this.db.run(sql, Date.now() + Math.min(Math.round(waitMs), HOLD_MS), JSON.stringify(body), id);
  }

  /** For a home in which no service ever retries. */
  removeOlderThan(at: number): void {
    this.db.run('DELETE FROM outbox WHERE created < ?', at);
  }

  remove(id: string): void {
    this.db.run('DELETE FROM outbox WHERE id = ?', id);
  }
}
