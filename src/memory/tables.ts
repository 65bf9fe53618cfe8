// A memory's SQLite file, and the one function that changes it.
import type { MemoryEntry, MemoryStatus } from '../record/memory.ts';
import type { Database, Schema } from '../store/database.ts';
import { digestOf } from '../workspace/files.ts';
import type { Change } from './location.ts';
import { searchable } from './words.ts';

/**
 * An entry's `number` is its time in milliseconds, or the next that is free. `digest` is of its text now, and `drafted` of
 * its text before a person edited it. `followed` counts the shared changes that have been applied.
 */
const TABLES = `
  CREATE TABLE entries (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL, stale INTEGER,
    origin TEXT UNIQUE, drafted TEXT NOT NULL, digest TEXT NOT NULL, body TEXT NOT NULL
  );
  CREATE INDEX by_expiry ON entries (number, stale) WHERE stale IS NOT NULL;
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

/**
 * To look up each entry that matches would double the time of a search. So a row of `words` has, as its rowid, the entry's
 * number times four, plus these flags. A rejected entry has no row.
 */
export const PENDING = 1;
export const EXPIRES = 2;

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

function rowidOf(number: number, status: MemoryStatus, stale: number | null): number {
  return number * 4 + (status === 'pending' ? PENDING : 0) + (stale === null ? 0 : EXPIRES);
}

function unindex(db: Database, { number, status, stale }: Row): void {
  db.run('DELETE FROM words WHERE rowid = ?', rowidOf(number, status, stale));
}

function remove(db: Database, row: Row | undefined): void {
  if (!row) return;
  db.run('DELETE FROM entries WHERE number = ?', row.number);
  unindex(db, row);
}

function index(db: Database, number: number, entry: MemoryEntry): void {
  const { status, summary, content } = entry;
  const sql = 'INSERT INTO words (rowid, summary, content) VALUES (?, ?, ?)';
  if (status !== 'rejected')
    db.run(sql, rowidOf(number, status, staleTime(entry)), searchable(summary), searchable(content));
}

const staleTime = ({ staleAt }: MemoryEntry): number | null => (staleAt === null ? null : Date.parse(staleAt));

/** What gives way is deleted and not rewritten, so that nobody approves, under one id, text that they have not read. */
function add(db: Database, entry: MemoryEntry, origin?: string): void {
  if (standingFor(db, entry, origin)) return;
  for (const row of Object.values(rivalsOf(db, entry, origin))) remove(db, row);
  const digest = digestOfText(entry);
  let number = Date.parse(entry.createdAt);
  while (db.get('SELECT 1 FROM entries WHERE number = ?', number)) number++;
  const values = [number, entry.memoryId, entry.status, staleTime(entry), origin ?? null, digest, digest];
  db.run('INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)', ...values, JSON.stringify(entry));
  index(db, number, entry);
}

function review(db: Database, entry: MemoryEntry): void {
  const row = rowWithId(db, entry.memoryId);
  if (!row) return;
  const sql = 'UPDATE entries SET status = ?, stale = ?, digest = ?, body = ? WHERE number = ?';
  db.run(sql, entry.status, staleTime(entry), digestOfText(entry), JSON.stringify(entry), row.number);
  unindex(db, row);
  index(db, row.number, entry);
}

/** It reads no clock, so every machine that applies the same changes has the same entries. */
export function applyChange(db: Database, change: Change): void {
  if (change.kind === 'add') add(db, change.entry, change.origin);
  else if (change.kind === 'review') review(db, change.entry);
  else remove(db, rowWithId(db, change.entry.memoryId));
}
