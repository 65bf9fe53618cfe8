// The enabled workflows of a home, and their triggers. A trigger that is disabled keeps its row, and so its history.
import { readJson, writeJson } from '../expression/json.ts';
import type { Identity } from '../process/identity.ts';
import type { Database } from '../store/database.ts';
import type { InputDeclaration } from '../workflow/model.ts';
import type { Definition } from '../workflow/source.ts';
import type { Trigger } from '../workflow/triggers/types.ts';

export interface Address {
  project: string;
  workflow: string;
}

export interface EnabledWorkflow extends Address {
  definition: Definition;
  /** The folder with its commands, scripts and instruction files. */
  copy?: string;
  /** Changes when any of its files does. */
  fingerprint: string;
  follow: boolean;
}

/** A trigger, with the inputs that its workflow declares. */
export interface Spec extends Trigger {
  declared?: Record<string, InputDeclaration>;
}

export interface StoredTrigger extends Address {
  number: number;
  name: string;
  spec: Spec;
  nextAt: number | null;
  /** What the clock said when `nextAt` was set. */
  setAt: number;
  /** The process that is running its poll. */
  poller?: Identity;
  /** Why its occasions do not arrive, and why those that are queued do not start. */
  errors: Record<Stage, string | undefined>;
}

export type Stage = 'source' | 'start';

interface Columns extends Address {
  number: number;
  name: string;
  body: string;
  next_at: number | null;
  set_at: number;
  poller: string | null;
  source_error: string | null;
  start_error: string | null;
}

const parsed = <Data>(column: string | null): Data | undefined => (column === null ? undefined : JSON.parse(column));

export class TriggerTables {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  workflow({ project, workflow }: Address): EnabledWorkflow | undefined {
    const sql = 'SELECT body FROM enabled WHERE project = ? AND workflow = ?';
    return parsed(this.db.get<{ body: string }>(sql, project, workflow)?.body ?? null);
  }

  workflows(only?: 'followed'): EnabledWorkflow[] {
    const sql = `SELECT body FROM enabled ${only ? 'WHERE follow' : ''} ORDER BY project, workflow`;
    return this.db.all<{ body: string }>(sql).map(({ body }) => this.db.parse(body));
  }

  saveWorkflow(enabled: EnabledWorkflow): void {
    const { project, workflow, follow } = enabled;
    const sql = 'INSERT OR REPLACE INTO enabled VALUES (?, ?, ?, ?)';
    this.db.run(sql, project, workflow, Number(follow), JSON.stringify(enabled));
  }

  removeWorkflow({ project, workflow }: Address): void {
    this.db.run('DELETE FROM enabled WHERE project = ? AND workflow = ?', project, workflow);
  }

  private where(test: string, ...values: (string | number)[]): StoredTrigger[] {
    const sql = `SELECT * FROM triggers WHERE (${test}) AND body IS NOT NULL ORDER BY number`;
    return this.db.all<Columns>(sql, ...values).map((row) => ({
      number: row.number,
      project: row.project,
      workflow: row.workflow,
      name: row.name,
      spec: readJson<Spec>(row.body),
      nextAt: row.next_at,
      setAt: row.set_at,
      poller: parsed(row.poller),
      errors: { source: parsed(row.source_error), start: parsed(row.start_error) },
    }));
  }

  get(number: number): StoredTrigger | undefined {
    return this.where('number = ?', number)[0];
  }

  of({ project, workflow }: Address): StoredTrigger[] {
    return this.where('workflow = ? AND project = ?', workflow, project);
  }

  /** Those that are disabled too. */
  numbers(): number[] {
    return this.db.all<{ number: number }>('SELECT number FROM triggers').map(({ number }) => number);
  }

  /** In any project. */
  named(workflow: string, name: string): StoredTrigger[] {
    return this.where('workflow = ? AND name = ?', workflow, name);
  }

  /** Those whose time has come, those that were set by a later clock, and polls that are under way or were cut short. */
  maybeDue(now: number): StoredTrigger[] {
    return this.where('next_at <= ?1 OR (next_at IS NOT NULL AND set_at > ?1) OR poller IS NOT NULL', now);
  }

  withQueue(): StoredTrigger[] {
    return this.where("EXISTS (SELECT 1 FROM occasions WHERE source = triggers.number AND state = 'queued')");
  }

  failing(): StoredTrigger[] {
    return this.where('coalesce(source_error, start_error) IS NOT NULL');
  }

  firstTimeAfter(now: number): number | undefined {
    const sql = 'SELECT min(next_at) AS at FROM triggers WHERE next_at > ?';
    return this.db.get<{ at: number | null }>(sql, now)?.at ?? undefined;
  }

  save({ project, workflow }: Address, spec: Spec, nextAt: number | null, setAt: number): void {
    const sql = `INSERT INTO triggers (project, workflow, name, body, next_at, set_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
      ON CONFLICT DO UPDATE SET body = ?4, next_at = ?5, set_at = ?6, source_error = NULL, start_error = NULL`;
    this.db.run(sql, project, workflow, spec.name, writeJson(spec), nextAt, setAt);
  }

  remove(number: number): void {
    this.db.run('UPDATE triggers SET body = NULL, next_at = NULL, poller = NULL WHERE number = ?', number);
  }

  setNext(number: number, nextAt: number | undefined, now: number): void {
    this.db.run('UPDATE triggers SET next_at = ?, set_at = ? WHERE number = ?', nextAt ?? null, now, number);
  }

  setPoller(number: number, poller: Identity | undefined): void {
    this.db.run('UPDATE triggers SET poller = ? WHERE number = ?', poller ? JSON.stringify(poller) : null, number);
  }

  setError(number: number, stage: Stage, error: string | undefined): void {
    const sql = `UPDATE triggers SET ${stage}_error = ?1 WHERE number = ?2 AND ${stage}_error IS NOT ?1`;
    this.db.run(sql, error === undefined ? null : JSON.stringify(error), number);
  }
}
