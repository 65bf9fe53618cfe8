// A memory's SQLite file, and the one function that changes it.
import type { MemoryEntry, MemoryStatus } from '../record/memory.ts';
import type { Database, Schema } from '../store/database.ts';
import { digestOf } from '../workspace/files.ts';
import type { Change } from './location.ts';
import { searchable } from './words.ts';

/**
 * `digest` is of an entry's text now, and `drafted` of its text before a person edited it. The index `standing` spares a
 * search from reading the body of each entry that matches. `followed` counts the shared changes that have been applied.
 */
const TABLES = `
  CREATE TABLE entries (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL, created INTEGER NOT NULL, stale INTEGER,
    origin TEXT UNIQUE, drafted TEXT NOT NULL, digest TEXT NOT NULL, body TEXT NOT NULL
  );
  CREATE INDEX standing ON entries (number, status, created, stale);
  CREATE INDEX by_status ON entries (status, number);
  CREATE INDEX by_draft ON entries (drafted);
  CREATE INDEX by_digest ON entries (digest);
  CREATE VIRTUAL TABLE words USING fts5(summary, content, tokenize = 'porter unicode61 remove_diacritics 2');
  INSERT INTO words (words, rank) VALUES ('secure-delete', 1);
  CREATE TABLE followed (changes INTEGER NOT NULL);
  INSERT INTO followed VALUES (0);`;

export const SCHEMA: Schema = {
  version: 1,
  migrate(db: Database, from: number): void {
    if (from < 1) db.exec(TABLES);
  },
};

export interface Row {
  number: number;
  id: string;
  status: MemoryStatus;
  stale: number | null;
  body: string;
}

function digestOfText({ type, summary, content }: MemoryEntry): string {
  return digestOf(JSON.stringify([type, summary, content])).slice(0, 32);
}

function rowWithId(db: Database, id: string): Row | undefined {
  return db.get<Row>('SELECT * FROM entries WHERE id = ?', id);
}

/** The entries with the same text, and the one that the same writeback drafted before a resume. */
function rivalsOf(db: Database, entry: MemoryEntry, origin?: string): { same?: Row; earlier?: Row } {
  const digest = digestOfText(entry);
  return {
    same: db.get<Row>('SELECT * FROM entries WHERE digest = ? OR drafted = ? ORDER BY number LIMIT 1', digest, digest),
    earlier: db.get<Row>('SELECT * FROM entries WHERE origin = ?', origin ?? null),
  };
}

/** The entry that is there in place of a new one. One that has gone stale, or an earlier draft, gives way. */
export function standingFor(db: Database, entry: MemoryEntry, origin?: string): Row | undefined {
  const { same, earlier } = rivalsOf(db, entry, origin);
  const isStale = same?.status !== 'rejected' && (same?.stale ?? Infinity) <= Date.parse(entry.createdAt);
  if (same && !isStale) return same;
  return earlier?.status === 'pending' ? undefined : earlier;
}

function remove(db: Database, row: Row | undefined): void {
  if (!row) return;
  db.run('DELETE FROM entries WHERE number = ?', row.number);
  db.run('DELETE FROM words WHERE rowid = ?', row.number);
}

function index(db: Database, number: number, { summary, content }: MemoryEntry): void {
  const sql = 'INSERT OR REPLACE INTO words (rowid, summary, content) VALUES (?, ?, ?)';
  db.run(sql, number, searchable(summary), searchable(content));
}

const staleTime = ({ staleAt }: MemoryEntry): number | null => (staleAt === null ? null : Date.parse(staleAt));

/** What gives way is deleted and not rewritten, so that nobody approves, under one id, text that they have not read. */
function add(db: Database, entry: MemoryEntry, origin?: string): void {
  if (standingFor(db, entry, origin)) return;
  for (const row of Object.values(rivalsOf(db, entry, origin))) remove(db, row);
  const digest = digestOfText(entry);
  const { lastInsertRowid } = db.run(
    'INSERT INTO entries (id, status, created, stale, origin, drafted, digest, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
    ...[entry.memoryId, entry.status, Date.parse(entry.createdAt), staleTime(entry), origin ?? null],
    ...[digest, digest, JSON.stringify(entry)],
  );
  index(db, lastInsertRowid, entry);
}

function review(db: Database, entry: MemoryEntry): void {
  const row = rowWithId(db, entry.memoryId);
  if (!row) return;
  const sql = 'UPDATE entries SET status = ?, stale = ?, digest = ?, body = ? WHERE number = ?';
  db.run(sql, entry.status, staleTime(entry), digestOfText(entry), JSON.stringify(entry), row.number);
  index(db, row.number, entry);
}

/** It reads no clock, so every machine that applies the same changes has the same entries. */
export function applyChange(db: Database, change: Change): void {
  if (change.kind === 'add') add(db, change.entry, change.origin);
  else if (change.kind === 'review') review(db, change.entry);
  else remove(db, rowWithId(db, change.entry.memoryId));
}
