import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Event } from '../../engine/events.ts';
import type { Refusal } from '../../errors/refusal.ts';
import { refusalOfUnknown } from '../../store/event-types.ts';
import { Store } from '../../store/store.ts';
import type { Entry } from '../protocol.ts';
import { freshEntries, isEvent, type Manifest, type Seen, type SharedFolder } from './folder.ts';

/** The row that counts the launches read, where the others count a run's segments. */
const LAUNCHES = '';

interface Cursor {
  read: number;
  seen: string;
  manifest: string;
}

/** This machine's copy of the cluster's journals, folded as a home's are, so that every reader works unchanged. */
export class Mirror {
  readonly store: Store;
  readonly shared: SharedFolder;

  constructor(home: string, shared: SharedFolder) {
    const folder = join(home, 'mirrors', shared.identity());
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.store = new Store(folder, join(shared.path, 'runs'));
    this.shared = shared;
    this.store.db.run(
      'CREATE TABLE IF NOT EXISTS cursors (id TEXT PRIMARY KEY, read INTEGER, seen TEXT, manifest TEXT)',
    );
  }

  manifest(run: string): Manifest {
    return this.shared.manifest({ run, manifest: this.cursor(run).manifest });
  }

  /** Reads the runs that have been started or resumed since it last looked. */
  discover(): void {
    const { read } = this.cursor(LAUNCHES);
    const launched = [...this.shared.launches.after(read)];
    let isWhole = true;
    for (const id of new Set(launched)) isWhole = this.read(id) === undefined && isWhole;
    // A run that a newer release wrote holds up no other, and is looked for again after an upgrade.
    if (isWhole && launched.length > 0) this.save(LAUNCHES, { read: read + launched.length, seen: '[]', manifest: '' });
  }

  catchUp(id: string): void {
    const refusal = this.read(id);
    if (refusal) throw refusal;
  }

  /** Folds in what is new, up to the first event that this release does not know. */
  private read(id: string): Refusal | undefined {
    const log = this.shared.journal(id);
    if (!log.has(this.cursor(id).read + 1)) return undefined;
    return this.store.db.transaction(() => {
      const cursor = this.cursor(id);
      const seen: Seen = new Map(JSON.parse(cursor.seen));
      let refusal: Refusal | undefined;
      for (const segment of log.after(cursor.read)) {
        refusal = segment.entries.filter(isEvent).map(refusalOfUnknown).find(Boolean);
        if (refusal) break;
        this.take(id, freshEntries(segment, seen), cursor);
        cursor.read++;
      }
      this.save(id, { ...cursor, seen: JSON.stringify([...seen]) });
      return refusal;
    });
  }

  private take(id: string, entries: Entry[], cursor: Cursor): void {
    let [run] = this.store.withPrefix(id);
    const events: Event[] = [];
    for (const entry of entries) {
      if (entry.type === 'launched') {
        cursor.manifest = entry.manifest;
        const { workflow, project, setup, definition } = this.shared.manifest({ run: id, manifest: entry.manifest });
        run = { ...(run ?? this.store.create({ id, workflow, project, setup }, definition)), setup };
        this.store.saveSetup(run, setup);
        this.store.saveDefinition(run, definition);
      } else if (entry.type !== 'accepted') {
        events.push(entry);
      } else if (run) {
        const ask = this.store.journal(run).ask(entry.ticket);
        if (ask) this.store.journal(run).accept(ask.event, entry.digest);
        run.setup.floor = this.shared.floorOf(id, run.setup.floor);
        this.store.saveSetup(run, run.setup);
      }
    }
    if (!run) return;
    const journal = this.store.journal(run);
    const { seq, root } = journal.append(journal.lastSeq(), events);
    if (root) this.store.setStatus(run, root, seq);
  }

  private cursor(id: string): Cursor {
    return this.store.db.get<Cursor>('SELECT * FROM cursors WHERE id = ?', id) ?? { read: 0, seen: '[]', manifest: '' };
  }

  private save(id: string, { read, seen, manifest }: Cursor): void {
    this.store.db.run('INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?)', id, read, seen, manifest);
  }
}
