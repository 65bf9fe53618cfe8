import { join } from 'node:path';
import type { Interruption, RunStatus } from '../engine/events.ts';
import type { Input } from '../engine/tree.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Json } from '../expression/types.ts';
import type { Identity } from '../process/identity.ts';
import type { Definition } from '../workflow/source.ts';
import type { Floor, KeptEnvironment, Worktree } from '../workspace/types.ts';
import { Alarms } from './alarms.ts';
import { Database } from './database.ts';
import { Journal, OPEN_GATES } from './journal.ts';
import { SCHEMA } from './migrations.ts';
import type { Trial } from './trial.ts';

/** How a run was started. It holds through every approval and resume. */
export interface Setup {
  file: string;
  cwd: string;
  worktree?: Worktree;
  drive: 'engine' | 'agent';
  flags: { provider?: string; model?: string };
  answers?: Record<string, Json>;
  floor: Floor;
  kept?: KeptEnvironment;
  baseBranch?: string;
  /** The checkout that an in-place run works in, and the lock that it holds there. */
  checkout?: string;
  locking?: 'exclusive' | 'shared';
  snapshot?: string;
  /** Counts the times that a resume has read the files again. */
  revision: number;
  /** The start's idempotency key, and the workflow as the caller named it. */
  key?: { value: string; target: string };
  labels?: Record<string, string>;
  /** The trigger that started it, and the occasion's key. */
  trigger?: { name: string; key: string };
  /** The folder with its commands and scripts as they were enabled. A resume by hand reads the project's again. */
  copy?: string;
  autoResume?: boolean;
  /** The service has resumed it this often with no node finished, last after this event. */
  recovery?: { tries: number; after: number };
  /** Set for a trial of an evaluation, and for its judge, in which nothing irreversible runs. */
  trial?: Trial;
  forkedFrom?: { run: string; node: string };
  /** Tells the project's folder again after it has been moved. */
  projectId?: string;
}

export interface StoredRun {
  number: number;
  id: string;
  workflow: string;
  project: string;
  status: RunStatus;
  /** The lease. It is held exactly while effects are in flight, and its epoch grows with each claim. */
  owner?: Identity;
  epoch: number;
  setup: Setup;
}

export interface RunQuery {
  workflow?: string;
  status?: RunStatus[];
  project?: string;
  /** A run must have each of these labels, or lack it if the value is null. */
  labels?: Record<string, string | null>;
  before?: number;
  limit?: number;
}

/** The labels of a query that leaves out the runs of evaluations. */
export const NO_TRIALS = { eval: null } as const;

export function isOpen({ status }: StoredRun): boolean {
  return status === 'running' || status === 'paused';
}

type RunColumns = Omit<StoredRun, 'owner' | 'setup'> & { owner: string | null; setup: string };

type Outcome = { status: RunStatus; interruption?: Interruption };

/** Whether the service is to resume a run that has come to this. */
export function isToBeRecovered({ setup }: StoredRun, { status, interruption }: Outcome): boolean {
  return setup.autoResume === true && status === 'failed' && interruption !== undefined;
}

/** A home's runs, their leases and their inboxes. */
export class Store {
  readonly db: Database;
  readonly alarms: Alarms;
  readonly home: string;

  private readonly runsFolder: string;

  constructor(home: string, runsFolder: string = join(home, 'runs')) {
    this.runsFolder = runsFolder;
    this.home = home;
    this.db = new Database(join(home, 'tramline.db'), SCHEMA);
    this.alarms = new Alarms(this.db);
  }

  private readonly fromColumns = (row: RunColumns): StoredRun => ({
    ...row,
    owner: row.owner ? this.db.parse(row.owner) : undefined,
    setup: this.db.parse(row.setup),
  });

  journal(run: Pick<StoredRun, 'number'>): Journal {
    return new Journal(this.db, run.number);
  }

  /** Where a run's large values, logs and artifacts are. */
  folder(id: string): string {
    return join(this.runsFolder, id);
  }

  create(run: Pick<StoredRun, 'id' | 'workflow' | 'project' | 'setup'>, definition: Definition): StoredRun {
    const sql = "INSERT INTO runs (id, workflow, project, status, epoch, setup) VALUES (?, ?, ?, 'running', 0, ?)";
    const number = this.db.run(sql, run.id, run.workflow, run.project, JSON.stringify(run.setup)).lastInsertRowid;
    const stored: StoredRun = { ...run, number, status: 'running', epoch: 0 };
    this.saveDefinition(stored, definition);
    const { key, labels = {} } = run.setup;
    if (key) this.db.run('INSERT INTO start_keys VALUES (?, ?)', key.value, number);
    if (key && run.setup.trigger) {
      const started = "state = 'started', run = ?, reason = NULL, owner = NULL, request = NULL";
      this.db.run(`UPDATE occasions SET ${started} WHERE identity = ?`, number, key.value);
    }
    for (const label of Object.entries(labels)) this.db.run('INSERT INTO labels VALUES (?, ?, ?)', number, ...label);
    return stored;
  }

  /** At most two, which is enough to tell that a prefix is not unique. */
  withPrefix(prefix: string): StoredRun[] {
    return this.db
      .all<RunColumns>('SELECT * FROM runs WHERE id >= ? AND id < ? ORDER BY id LIMIT 2', prefix, `${prefix}~`)
      .map(this.fromColumns);
  }

  get(number: number): StoredRun | undefined {
    const row = this.db.get<RunColumns>('SELECT * FROM runs WHERE number = ?', number);
    return row && this.fromColumns(row);
  }

  reread(run: StoredRun): StoredRun {
    const current = this.get(run.number);
    if (!current) throw new Refusal('not-found', `The run ${run.id} has been pruned.`);
    return current;
  }

  withKey(key: string): StoredRun | undefined {
    const row = this.db.get<{ run: number }>('SELECT run FROM start_keys WHERE key = ?', key);
    return row && this.get(row.run);
  }

  /** Newest first. */
  list({ workflow, status, project, labels = {}, before, limit = -1 }: RunQuery): StoredRun[] {
    // One query a status keeps each on the index, in order.
    if (status && status.length > 1) {
      const each = status.flatMap((one) => this.list({ workflow, project, labels, before, limit, status: [one] }));
      return each.sort((a, b) => b.number - a.number).slice(0, limit < 0 ? undefined : limit);
    }
    const tests: [sql: string, ...values: (string | number)[]][] = [['true']];
    if (workflow !== undefined) tests.push(['workflow = ?', workflow]);
    if (status?.[0]) tests.push(['status = ?', status[0]]);
    if (project !== undefined) tests.push(['project = ?', project]);
    if (before !== undefined) tests.push(['number < ?', before]);
    for (const [name, value] of Object.entries(labels)) {
      if (value === null) tests.push(['NOT EXISTS (SELECT 1 FROM labels WHERE run = number AND name = ?)', name]);
      else tests.push(['number IN (SELECT run FROM labels WHERE name = ? AND value = ?)', name, value]);
    }
    // Few runs are open, however many there are of a workflow or a project.
    const index = status?.[0] === 'running' || status?.[0] === 'paused' ? 'INDEXED BY runs_by_status' : '';
    const sql = `SELECT * FROM runs ${index} WHERE ${tests.map(([test]) => test).join(' AND ')} ORDER BY number DESC LIMIT ?`;
    return this.db.all<RunColumns>(sql, ...tests.flatMap(([, ...values]) => values), limit).map(this.fromColumns);
  }

  /** The runs that have a gate or a question open for a person, newest first. A trial's case answers its own. */
  withOpenGates(): StoredRun[] {
    const sql = `SELECT * FROM runs WHERE number IN (SELECT run FROM ${OPEN_GATES})
      AND setup ->> '$.labels.eval' IS NULL ORDER BY number DESC`;
    return this.db.all<RunColumns>(sql).map(this.fromColumns);
  }

  /** The runs that a process is executing, or was when it died. */
  owned(): StoredRun[] {
    const sql = "SELECT * FROM runs INDEXED BY runs_by_status WHERE status = 'running' AND owner IS NOT NULL";
    return this.db.all<RunColumns>(sql).map(this.fromColumns);
  }

  /** The interrupted runs that the service is to resume, oldest first. */
  toRecover(): StoredRun[] {
    const sql = 'SELECT runs.* FROM recoveries CROSS JOIN runs ON number = run ORDER BY run';
    return this.db.all<RunColumns>(sql).map(this.fromColumns);
  }

  /** False if the service was not going to resume it. */
  forgoRecovery(run: StoredRun): boolean {
    return this.db.run('DELETE FROM recoveries WHERE run = ?', run.number).changes > 0;
  }

  /** The open runs that have asked for a lock on a checkout. */
  lockHolders(checkout: string): StoredRun[] {
    const sql = `SELECT * FROM runs INDEXED BY runs_by_status WHERE status IN ('running', 'paused')
      AND setup ->> 'locking' IS NOT NULL AND setup ->> 'checkout' = ?`;
    return this.db.all<RunColumns>(sql, checkout).map(this.fromColumns);
  }

  /** `seq` is the event that brought the status about. */
  setStatus(run: StoredRun, outcome: Outcome, seq: number): void {
    const { status } = outcome;
    this.db.run('UPDATE runs SET status = ? WHERE number = ? AND status != ?', status, run.number, status);
    const { snapshot, answers, trial, revision } = run.setup;
    if (isToBeRecovered(run, outcome)) this.db.run('INSERT OR IGNORE INTO recoveries VALUES (?)', run.number);
    else if (revision > 0) this.forgoRecovery(run);
    if (status === 'succeeded' && snapshot && !answers && !trial)
      this.db.run('INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?)', run.project, snapshot, run.number, seq);
  }

  /** Each key of a project, with the run that last published it. */
  snapshots(project?: string): { key: string; run: number; seq: number }[] {
    return this.db.all(
      'SELECT key, run, seq FROM snapshots WHERE project = coalesce(?, project) ORDER BY key',
      project ?? null,
    );
  }

  /** False if the key has no value. */
  removeSnapshot(project: string, key: string): boolean {
    return this.db.run('DELETE FROM snapshots WHERE project = ? AND key = ?', project, key).changes > 0;
  }

  /** Each project that has runs, with the workflows that ran there. */
  projects(): { project: string; workflows: string[] }[] {
    const sql = `SELECT project, json_group_array(DISTINCT workflow) AS names FROM runs
      WHERE number NOT IN (SELECT run FROM labels WHERE name = 'eval') GROUP BY project`;
    return this.db
      .all<{ project: string; names: string }>(sql)
      .map(({ project, names }) => ({ project, workflows: this.db.parse(names) }));
  }

  saveSetup(run: StoredRun, setup: Setup): void {
    this.db.run('UPDATE runs SET setup = ? WHERE number = ?', JSON.stringify(setup), run.number);
  }

  saveProject(run: StoredRun, project: string): void {
    this.db.run('UPDATE runs SET project = ? WHERE number = ?', project, run.number);
  }

  definition(run: StoredRun): Definition {
    return this.db.parse(
      this.db.get<{ body: string }>('SELECT body FROM definitions WHERE run = ?', run.number)?.body ?? 'null',
    );
  }

  saveDefinition(run: StoredRun, definition: Definition): void {
    this.db.run('INSERT OR REPLACE INTO definitions VALUES (?, ?)', run.number, JSON.stringify(definition));
  }

  setLease(run: StoredRun, owner: Identity | undefined, epoch: number): void {
    this.db.run(
      'UPDATE runs SET owner = ?, epoch = ? WHERE number = ?',
      owner ? JSON.stringify(owner) : null,
      epoch,
      run.number,
    );
  }

  /** What an owner checks before each append. */
  leaseState(run: StoredRun): { epoch: number; mail: number } | undefined {
    const sql = 'SELECT epoch, EXISTS (SELECT 1 FROM inbox WHERE run = runs.number) AS mail FROM runs WHERE number = ?';
    return this.db.get(sql, run.number);
  }

  post(run: StoredRun, input: Input): void {
    this.db.run('INSERT INTO inbox (run, body) VALUES (?, ?)', run.number, JSON.stringify(input));
  }

  /** Call it in the transaction that appends what the inputs lead to, so that each is acted on exactly once. */
  takeInbox(run: StoredRun): Input[] {
    const rows = this.db.all<{ body: string }>('SELECT body FROM inbox WHERE run = ? ORDER BY number', run.number);
    if (rows.length > 0) this.db.run('DELETE FROM inbox WHERE run = ?', run.number);
    return rows.map(({ body }) => this.db.parse(body));
  }

  delete(run: Pick<StoredRun, 'number'>): void {
    for (const table of [
      'definitions',
      'events',
      'scopes',
      'nodes',
      'asks',
      'inbox',
      'alarms',
      'recoveries',
      'snapshots',
      'start_keys',
      'labels',
    ]) {
      this.db.run(`DELETE FROM ${table} WHERE run = ?`, run.number);
    }
    this.db.run('DELETE FROM runs WHERE number = ?', run.number);
  }
}
