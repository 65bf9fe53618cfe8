// Deleting a run in one transaction takes about as much room in SQLite's log as its rows have. On a full disk the run's
// own row goes first, so that nobody sees a part of it, and the rest follows a few rows at a time.
import { rmSync } from 'node:fs';
import { isNoRoom } from './database.ts';
import type { Store, StoredRun } from './store.ts';

const ROWS_AT_ONCE = 32;
/** The tables that grow with a run, and the rest of each one's primary key. */
const LARGE_TABLES = { events: 'seq', nodes: 'scope, node, visit', scopes: 'scope', asks: 'ticket' };

function emptyLog({ db }: Store): void {
  db.get('PRAGMA wal_checkpoint(TRUNCATE)');
}

/** Deletes the rows of runs that have lost their own. Such a run still has its definition. */
export function finishDeletions(store: Store): void {
  const { db } = store;
  const begun = db.all<{ run: number }>('SELECT run FROM definitions WHERE run NOT IN (SELECT number FROM runs)');
  for (const { run } of begun) {
    for (const [table, key] of Object.entries(LARGE_TABLES)) {
      const some = `SELECT ${key} FROM ${table} WHERE run = ? LIMIT ${ROWS_AT_ONCE}`;
      const sql = `DELETE FROM ${table} WHERE run = ? AND (${key}) IN (${some})`;
      do emptyLog(store);
      while (db.run(sql, run, run).changes > 0);
    }
    db.transaction(() => store.delete({ number: run }));
  }
}

/** Deletes a run and its files, if `mayDelete` holds inside the transaction. */
export function deleteRun(store: Store, run: StoredRun, mayDelete: () => boolean): boolean {
  const { db } = store;
  const ifAllowed = (remove: () => void): boolean => {
    const isDeleted = db.transaction(() => {
      if (!mayDelete()) return false;
      remove();
      return true;
    });
    if (isDeleted) rmSync(store.folder(run.id), { recursive: true, force: true });
    return isDeleted;
  };
  try {
    return ifAllowed(() => store.delete(run));
  } catch (error) {
    if (!isNoRoom(error)) throw error;
  }
  emptyLog(store);
  const isDeleted = ifAllowed(() => {
    db.run('DELETE FROM start_keys WHERE run = ?', run.number);
    db.run('DELETE FROM runs WHERE number = ?', run.number);
  });
  finishDeletions(store);
  return isDeleted;
}
