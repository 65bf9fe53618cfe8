import type { Database, Schema } from './database.ts';
import { Journal } from './journal.ts';

/** SQL, or the runs whose rows are to be folded again from their journals, as a query for a column `run`. */
export type Migration = string | { refold: string };

/**
 * Each entry takes the database from the version before it to its own, which is its index plus one.
 * A released entry never changes. Text that a user or an agent wrote is only stored as JSON, because
 * SQLite's bindings cut text at a NUL.
 */
export const MIGRATIONS: Migration[] = [
  `CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    workflow TEXT NOT NULL,
    project TEXT NOT NULL,
    status TEXT NOT NULL,
    owner TEXT,
    epoch INTEGER NOT NULL,
    setup TEXT NOT NULL
  );
  CREATE INDEX runs_by_status ON runs (status, number);
  CREATE INDEX runs_by_workflow ON runs (workflow, number);
  CREATE INDEX runs_by_project ON runs (project, number);
  CREATE INDEX runs_by_workflow_and_status ON runs (workflow, status, number);
  CREATE INDEX runs_by_project_and_status ON runs (project, status, number);
  CREATE INDEX runs_by_project_and_workflow ON runs (project, workflow, number);

  CREATE TABLE definitions (run INTEGER PRIMARY KEY, body TEXT NOT NULL);

  CREATE TABLE events (
    run INTEGER NOT NULL, seq INTEGER NOT NULL, node TEXT, body TEXT NOT NULL,
    PRIMARY KEY (run, seq)
  ) WITHOUT ROWID;
  CREATE TRIGGER events_are_final BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;

  CREATE TABLE scopes (
    run INTEGER NOT NULL, scope TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (run, scope)
  ) WITHOUT ROWID;

  CREATE TABLE nodes (
    run INTEGER NOT NULL, scope TEXT NOT NULL, node TEXT NOT NULL, visit INTEGER NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (run, scope, node, visit)
  ) WITHOUT ROWID;

  CREATE TABLE asks (
    run INTEGER NOT NULL, ticket TEXT NOT NULL, open INTEGER NOT NULL, seq INTEGER NOT NULL, digest TEXT,
    PRIMARY KEY (run, ticket)
  ) WITHOUT ROWID;
  CREATE INDEX open_asks ON asks (run, seq) WHERE open;

  CREATE TABLE inbox (number INTEGER PRIMARY KEY, run INTEGER NOT NULL, body TEXT NOT NULL);

  CREATE TABLE snapshots (
    project TEXT NOT NULL, key TEXT NOT NULL, run INTEGER NOT NULL, seq INTEGER NOT NULL,
    PRIMARY KEY (project, key)
  ) WITHOUT ROWID;`,

  `CREATE TABLE start_keys (key TEXT PRIMARY KEY, run INTEGER NOT NULL UNIQUE) WITHOUT ROWID;

  CREATE TABLE labels (
    run INTEGER NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
    PRIMARY KEY (run, name)
  ) WITHOUT ROWID;
  CREATE INDEX runs_by_label ON labels (name, value, run);`,

  // An interrupted run's row gains its cause.
  { refold: "SELECT run FROM scopes WHERE scope = '' AND body LIKE '%The run was interrupted: %'" },

  // When each run that no process is working on is next due.
  `CREATE TABLE alarms (run INTEGER PRIMARY KEY, at INTEGER NOT NULL);
  CREATE INDEX alarms_by_time ON alarms (at);`,

  `CREATE TABLE outbox (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, created INTEGER NOT NULL,
    due INTEGER NOT NULL, holder TEXT, attempts INTEGER NOT NULL, body TEXT NOT NULL
  );`,

  // A trigger's `body` is null once it is disabled. An occasion's `source` is its trigger.
  `CREATE TABLE enabled (
    project TEXT NOT NULL, workflow TEXT NOT NULL, follow INTEGER NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (project, workflow)
  );
  CREATE INDEX followed ON enabled (project, workflow) WHERE follow;

  CREATE TABLE triggers (
    number INTEGER PRIMARY KEY, project TEXT NOT NULL, workflow TEXT NOT NULL, name TEXT NOT NULL,
    next_at INTEGER, set_at INTEGER NOT NULL, poller TEXT, source_error TEXT, start_error TEXT, body TEXT,
    UNIQUE (workflow, name, project)
  );

  CREATE TABLE occasions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL, identity TEXT UNIQUE, at INTEGER NOT NULL,
    state TEXT NOT NULL, run INTEGER, owner TEXT, key TEXT NOT NULL, reason TEXT, request TEXT
  );
  CREATE INDEX occasions_by_source ON occasions (source, number);
  CREATE INDEX queued_occasions ON occasions (source, number) WHERE state = 'queued';
  CREATE INDEX occasions_by_run ON occasions (run) WHERE run IS NOT NULL;

  CREATE TABLE recoveries (run INTEGER PRIMARY KEY);`,
];

/** Call it in a transaction. Today's fold writes today's tables, so rows are folded again after all the SQL has run. */
function migrate(db: Database, from: number): void {
  const migrations = MIGRATIONS.slice(from);
  for (const sql of migrations) if (typeof sql === 'string') db.exec(sql);
  const queries = migrations.flatMap((migration) => (typeof migration === 'string' ? [] : migration.refold));
  const runs = new Set(queries.flatMap((query) => db.all<{ run: number }>(query).map(({ run }) => run)));
  for (const run of runs) new Journal(db, run).refold();
}

export const SCHEMA: Schema = { version: MIGRATIONS.length, migrate };
