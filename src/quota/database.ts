// What all the processes on a home share about agent turns. It is apart from the runs' database, because a Temporal
// worker's home has none, and because pruning a run gives no money back.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Database, type Schema } from '../store/database.ts';

const SCHEMA: Schema = {
  version: 1,
  migrate(db: Database, from: number): void {
    if (from > 0) return;
    db.exec(`CREATE TABLE queue (
      number INTEGER PRIMARY KEY AUTOINCREMENT, provider TEXT NOT NULL, within INTEGER NOT NULL, owner TEXT NOT NULL
    );
    CREATE TABLE spending (day TEXT PRIMARY KEY, usd REAL NOT NULL) WITHOUT ROWID;`);
  },
};

export function openQuotas(home: string): Database {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  return new Database(join(home, 'quotas.db'), SCHEMA);
}

export function withQuotas<Result>(home: string, use: (db: Database) => Result): Result {
  const db = openQuotas(home);
  try {
    return use(db);
  } finally {
    db.close();
  }
}
