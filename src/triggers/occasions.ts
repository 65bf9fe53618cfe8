// Every time, polled item and delivery that a trigger has had. Those that are queued are its queue.
import type { RunStatus } from '../engine/events.ts';
import { readJson, writeJson } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';
import type { Identity } from '../process/identity.ts';
import type { Occasion, OccasionState } from '../record/triggers.ts';
import type { Database } from '../store/database.ts';

/** What an occasion is to do: start a run, or signal those whose inputs match. */
export type Request =
  { inputs: Record<string, Json>; arguments: string } | { event: string; match: Record<string, Json>; payload?: Json };

export interface NewOccasion {
  key: string;
  /** No second occasion has it. It is also the idempotency key of the run. */
  identity?: string;
  state: OccasionState;
  reason?: string;
  request?: Request;
  /** For one that is stored after the fact: when it came, and its run's number. */
  at?: number;
  run?: number;
}

export interface Queued {
  number: number;
  key: string;
  identity: string;
  request: Request;
  /** The process that is starting it. */
  owner?: Identity;
}

/** An open run of a trigger, or one that the service is about to resume. */
export interface Going {
  number: number;
  id: string;
  status: RunStatus;
}

type Columns = Omit<Occasion, 'at'> & { at: number };

/** Text that a stranger wrote is stored as JSON, because SQLite's bindings cut text at a NUL. */
const quoted = (text: string | undefined): string | null => (text === undefined ? null : JSON.stringify(text));

export class Occasions {
  private readonly db: Database;
  private readonly source: number;

  /** `source` is the trigger's number. */
  constructor(db: Database, source: number) {
    this.db = db;
    this.source = source;
  }

  has(identity: string): boolean {
    return this.db.get('SELECT 1 FROM occasions WHERE identity = ?', identity) !== undefined;
  }

  /** Gives its number, or nothing if its identity has been seen. */
  add({ key, identity, state, reason, request, at = Date.now(), run }: NewOccasion): number | undefined {
    const sql = `INSERT INTO occasions (source, identity, at, state, run, key, reason, request)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`;
    const texts = [quoted(key), quoted(reason), request ? writeJson(request) : null];
    const { changes, lastInsertRowid } = this.db.run(
      sql,
      this.source,
      identity ?? null,
      at,
      state,
      run ?? null,
      ...texts,
    );
    return changes > 0 ? lastInsertRowid : undefined;
  }

  queued(): number {
    const sql = "SELECT count(*) AS length FROM occasions WHERE source = ? AND state = 'queued'";
    return this.db.get<{ length: number }>(sql, this.source)?.length ?? 0;
  }

  first(): Queued | undefined {
    const sql = `SELECT number, key, identity, request, owner FROM occasions INDEXED BY queued_occasions
      WHERE source = ? AND state = 'queued' ORDER BY number LIMIT 1`;
    type Row = Pick<Queued, 'number' | 'key' | 'identity'> & { request: string; owner: string | null };
    const row = this.db.get<Row>(sql, this.source);
    if (!row) return undefined;
    const owner = row.owner === null ? undefined : this.db.parse<Identity>(row.owner);
    return { ...row, key: this.db.parse(row.key), request: readJson<Request>(row.request), owner };
  }

  going(): Going[] {
    // CROSS JOIN fixes the order: few runs are open, and a trigger may have had very many.
    const sql = `SELECT runs.number, id, status FROM (
        SELECT number AS run FROM runs INDEXED BY runs_by_status WHERE status IN ('running', 'paused')
        UNION SELECT run FROM recoveries
      ) CROSS JOIN occasions INDEXED BY occasions_by_run USING (run) CROSS JOIN runs ON runs.number = run
      WHERE source = ?`;
    return this.db.all<Going>(sql, this.source);
  }

  /** Gives the occasion to a process, or takes it back with the reason why it has to wait. */
  setOwner(number: number, owner: Identity | undefined, reason?: string): void {
    const sql = "UPDATE occasions SET owner = ?, reason = ? WHERE number = ? AND state = 'queued'";
    this.db.run(sql, owner ? JSON.stringify(owner) : null, quoted(reason), number);
  }

  /** Takes it off the queue. `Store.create` does the same in the transaction that makes its run. */
  settle(number: number, state: OccasionState, { reason, run }: { reason?: string; run?: number }): void {
    const sql = `UPDATE occasions SET state = ?, reason = ?, run = ?, owner = NULL, request = NULL
      WHERE number = ? AND state = 'queued'`;
    this.db.run(sql, state, quoted(reason), run ?? null, number);
  }

  /** Empties the queue. What was in it counts as not seen, so it may come again. Gives how many there were. */
  drop(reason: string): number {
    const sql = `UPDATE occasions SET state = 'skipped', reason = ?, identity = NULL, owner = NULL, request = NULL
      WHERE source = ? AND state = 'queued'`;
    return this.db.run(sql, quoted(reason), this.source).changes;
  }

  /** Deletes all but the newest `kept` of those that are not needed to tell a repeat. */
  trim(kept: number, which: 'times' | 'unidentified'): void {
    const isSpare = which === 'times' ? "state != 'queued'" : 'identity IS NULL';
    const sql = `DELETE FROM occasions WHERE number IN (
        SELECT number FROM occasions WHERE source = ? AND ${isSpare} ORDER BY number DESC LIMIT -1 OFFSET ?
      ) AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.number = run AND status IN ('running', 'paused'))`;
    this.db.run(sql, this.source, kept);
  }

  /** Deletes those that came by `cutoff` and have no run left, but for the newest and those that hold an event's key. */
  prune(cutoff: number, areTimes: boolean): void {
    const sql = `DELETE FROM occasions WHERE source = ?1 AND at <= ?2 AND state != 'queued'
      AND (?3 OR identity IS NULL OR state IN ('filtered', 'refused'))
      AND number < (SELECT max(number) FROM occasions WHERE source = ?1)
      AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.number = run)`;
    this.db.run(sql, this.source, cutoff, Number(areTimes));
  }

  /** Newest first. */
  history(limit: number, before = Number.MAX_SAFE_INTEGER, state?: OccasionState): Occasion[] {
    const sql = `SELECT occasions.number, key, at, state, reason, id AS run, status AS runStatus
      FROM occasions LEFT JOIN runs ON runs.number = occasions.run
      WHERE source = ? AND occasions.number < ? AND state = coalesce(?, state) ORDER BY occasions.number DESC LIMIT ?`;
    return this.db.all<Columns>(sql, this.source, before, state ?? null, limit).map((row) => ({
      ...row,
      key: this.db.parse(row.key),
      at: new Date(row.at).toISOString(),
      reason: row.reason === null ? null : this.db.parse(row.reason),
    }));
  }
}
