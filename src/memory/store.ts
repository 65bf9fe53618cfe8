// One project's entries. On a cluster each change goes to the shared list first, and this machine's file follows that.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { Refusal } from '../errors/refusal.ts';
import type { MemoryEntry, MemoryFilter, MemorySearch } from '../record/memory.ts';
import { Database } from '../store/database.ts';
import { writing } from '../workspace/files.ts';
import { HOME_ADVICE } from '../workspace/home.ts';
import type { Change, MemoryLocation, SharedChanges } from './location.ts';
import { search } from './search.ts';
import { applyChange, type Row, SCHEMA, standingFor } from './tables.ts';

export class MemoryStore {
  readonly db: Database;
  private readonly shared?: SharedChanges;

  constructor({ file, shared }: MemoryLocation) {
    writing(file, HOME_ADVICE, () => mkdirSync(dirname(file), { recursive: true, mode: 0o700 }));
    this.db = new Database(file, SCHEMA);
    // What is forgotten may be private, and SQLite otherwise leaves deleted text in the file.
    this.db.exec('PRAGMA secure_delete = ON');
    this.shared = shared;
  }

  follow(): void {
    const { db, shared } = this;
    const followed = (): number => db.get<{ changes: number }>('SELECT changes FROM followed')?.changes ?? 0;
    if (!shared?.has(followed() + 1)) return;
    db.transaction(() => {
      for (const change of shared.after(followed())) {
        applyChange(db, change);
        db.run('UPDATE followed SET changes = changes + 1');
      }
    });
  }

  private change(change: Change): void {
    if (this.shared) this.shared.append(change);
    else this.db.transaction(() => applyChange(this.db, change));
    this.follow();
  }

  private entries(sql: string, ...parameters: (string | number)[]): MemoryEntry[] {
    return this.db.all<Row>(`SELECT body FROM entries ${sql}`, ...parameters).map(({ body }) => this.db.parse(body));
  }

  list({ status, limit = -1, offset = 0 }: MemoryFilter): MemoryEntry[] {
    const page = 'ORDER BY number DESC LIMIT ? OFFSET ?';
    return status ? this.entries(`WHERE status = ? ${page}`, status, limit, offset) : this.entries(page, limit, offset);
  }

  search(text: string, options: MemorySearch, now = Date.now()): MemoryEntry[] {
    return search(this.db, text, options, now);
  }

  find(prefix: string): MemoryEntry {
    const start = prefix.trim().toLowerCase();
    const [first, second] = start ? this.entries('WHERE id >= ? AND id < ? LIMIT 2', start, `${start}g`) : [];
    if (!first)
      throw new Refusal('not-found', `This project's memory has no entry "${prefix}". See: tramline memory list`);
    if (!second) return first;
    const both = `${first.memoryId} and ${second.memoryId}`;
    throw new Refusal('usage', `"${prefix}" starts more than one entry's id, such as ${both}. Give more of it.`);
  }

  /** Gives the entry, or the one that was there already in its place. */
  add(entry: MemoryEntry, origin?: string): MemoryEntry {
    if (!standingFor(this.db, entry, origin)) this.change({ kind: 'add', entry, origin });
    const standing = standingFor(this.db, entry, origin);
    return standing ? this.db.parse(standing.body) : entry;
  }

  review(entry: MemoryEntry): MemoryEntry {
    this.change({ kind: 'review', entry });
    return this.find(entry.memoryId);
  }

  forget({ memoryId }: MemoryEntry): void {
    const forgetting: Change = { kind: 'forget', entry: { memoryId } };
    this.change(forgetting);
    // The write-ahead log still has the pages that held it.
    this.db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    let number = 0;
    for (const change of this.shared?.after(0) ?? []) {
      number++;
      if (change.kind !== 'forget' && change.entry.memoryId === memoryId) this.shared?.replace(number, forgetting);
    }
  }
}
