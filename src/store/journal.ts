import { apply } from '../engine/apply.ts';
import type { Event, JournalEvent, NodeEvent } from '../engine/events.ts';
import { emptyRun, type RunState } from '../engine/state.ts';
import type { Database } from './database.ts';
import { knownEvent } from './event-types.ts';
import { fold, type NodeRow, type Rows, type ScopeRow } from './rows.ts';

export type Ask = Extract<JournalEvent, { type: 'gate.opened' | 'step.offered' }>;

export type OpenSleep = Extract<JournalEvent, { type: 'wait.opened' }>;

interface Body {
  body: string;
}

/** A gate stays open past its time until something wakes the run, but takes no answer. */
export function hasRunOut(ask: Ask): boolean {
  return ask.type === 'gate.opened' && ask.until !== undefined && ask.until <= Date.now();
}

export function isAnswerable(wait: Ask | OpenSleep): wait is Ask {
  return wait.type !== 'wait.opened' && !hasRunOut(wait);
}

const IS_GATE = `body LIKE '%"type":"gate.opened"%'`;

export const OPEN_GATES = `asks INDEXED BY open_asks CROSS JOIN events USING (run, seq) WHERE open AND ${IS_GATE}`;

const nodeColumn = (scope: string, node: string): string => JSON.stringify([scope, node]);

/** One run's events, and the rows that are folded from them. */
export class Journal {
  private readonly db: Database;
  private readonly run: number;

  constructor(db: Database, run: number) {
    this.db = db;
    this.run = run;
  }

  lastSeq(): number {
    return this.db.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM events WHERE run = ?', this.run)?.seq ?? 0;
  }

  /** Call it inside a transaction. It gives the last sequence number, and the root's row if that changed. */
  append(after: number, events: Event[]): { seq: number; root?: ScopeRow } {
    const numbered = events.map((event, index): JournalEvent => {
      const seq = after + index + 1;
      const node = 'node' in event ? nodeColumn(event.scope, event.node) : null;
      this.db.run('INSERT INTO events VALUES (?, ?, ?, ?)', this.run, seq, node, JSON.stringify(event));
      return { seq, ...event };
    });
    return { seq: after + events.length, root: this.foldIntoRows(numbered) };
  }

  /** Makes the rows of scopes and nodes again from the events. Those of asks stay: their digests are in no event. */
  refold(): void {
    for (const table of ['scopes', 'nodes']) this.db.run(`DELETE FROM ${table} WHERE run = ?`, this.run);
    this.foldIntoRows(this.events(), { openAsk: () => {}, closeAsk: () => {} });
  }

  private foldIntoRows(events: Iterable<JournalEvent>, overrides?: Partial<Rows>): ScopeRow | undefined {
    const { db, run } = this;
    const scopes = new Map<string, ScopeRow>();
    const nodes = new Map<string, NodeRow>();
    const keyOf = ({ scope, node, visit }: NodeRow | NodeEvent): string => `${visit} ${nodeColumn(scope, node)}`;
    const rows: Rows = {
      addScope: (row) => scopes.set(row.scope, row),
      addNode: (row) => nodes.set(keyOf(row), row),
      scope: (scope) => {
        const row = scopes.get(scope) ?? this.scope(scope);
        if (row) rows.addScope(row);
        return row;
      },
      node: (event) => {
        const row = nodes.get(keyOf(event)) ?? this.visit(event.scope, event.node, event.visit);
        if (row) rows.addNode(row);
        return row;
      },
      openAsk: (ticket, seq) => db.run('INSERT OR REPLACE INTO asks VALUES (?, ?, 1, ?, NULL)', run, ticket, seq),
      closeAsk: (ticket) => db.run('UPDATE asks SET open = 0 WHERE run = ? AND ticket = ? AND open', run, ticket),
      ...overrides,
    };
    for (const event of events) fold(rows, event);
    for (const row of scopes.values())
      db.run('INSERT OR REPLACE INTO scopes VALUES (?, ?, ?)', run, row.scope, JSON.stringify(row));
    for (const row of nodes.values()) {
      db.run(
        'INSERT OR REPLACE INTO nodes VALUES (?, ?, ?, ?, ?)',
        run,
        row.scope,
        row.node,
        row.visit,
        JSON.stringify(row),
      );
    }
    return scopes.get('');
  }

  private select(where: string, ...parameters: (string | number)[]): JournalEvent[] {
    const sql = `SELECT seq, body FROM events WHERE run = ? AND ${where}`;
    return this.db
      .all<Body & { seq: number }>(sql, this.run, ...parameters)
      .map((row) => ({ seq: row.seq, ...knownEvent(this.db.parse<Event>(row.body)) }));
  }

  /** At most `limit` events, of the whole run or of one node. */
  page(after: number, limit: number, only?: { scope: string; node: string }): JournalEvent[] {
    return only
      ? this.select('seq > ? AND node = ? ORDER BY seq LIMIT ?', after, nodeColumn(only.scope, only.node), limit)
      : this.select('seq > ? ORDER BY seq LIMIT ?', after, limit);
  }

  *events(after = 0, only?: { scope: string; node: string }): Generator<JournalEvent> {
    for (let page = this.page(after, 500, only); page.length > 0; page = this.page(page.at(-1)?.seq ?? 0, 500, only))
      yield* page;
  }

  /** The engine's state after the last event. It goes on from `state`, which is as of the event `after`. */
  replay(state: RunState = emptyRun(), after = 0): { state: RunState; seq: number } {
    let seq = after;
    for (const event of this.events(after)) {
      apply(state, event);
      seq = event.seq;
    }
    return { state, seq };
  }

  event(seq: number): JournalEvent | undefined {
    return this.select('seq = ?', seq)[0];
  }

  scope(scope: string): ScopeRow | undefined {
    const row = this.db.get<Body>('SELECT body FROM scopes WHERE run = ? AND scope = ?', this.run, scope);
    return row && this.db.parse(row.body);
  }

  /** Every scope below this one, at any depth. */
  scopesBelow(scope: string): ScopeRow[] {
    const sql = 'SELECT body FROM scopes WHERE run = ? AND scope > ? AND scope < ?';
    return this.db.all<Body>(sql, this.run, scope, `${scope}\u{10ffff}`).map(({ body }) => this.db.parse(body));
  }

  private visit(scope: string, node: string, visit: number): NodeRow | undefined {
    const sql = 'SELECT body FROM nodes WHERE run = ? AND scope = ? AND node = ? AND visit = ?';
    const row = this.db.get<Body>(sql, this.run, scope, node, visit);
    return row && this.db.parse(row.body);
  }

  /** Every visit of every node of a scope, or of one, in the order in which they began. */
  visits(scope: string, node?: string): NodeRow[] {
    const rows =
      node === undefined
        ? this.db.all<Body>('SELECT body FROM nodes WHERE run = ? AND scope = ?', this.run, scope)
        : this.db.all<Body>('SELECT body FROM nodes WHERE run = ? AND scope = ? AND node = ?', this.run, scope, node);
    return rows.map(({ body }) => this.db.parse<NodeRow>(body)).sort((a, b) => a.seq - b.seq);
  }

  /** Those of a scope and all below it. A ticket starts with its scope, so one child's cost no more among many. */
  openWaits(scope = ''): (Ask | OpenSleep)[] {
    const sql = 'SELECT seq FROM asks INDEXED BY open_asks WHERE run = ? AND open ORDER BY seq';
    const below = 'SELECT seq FROM asks WHERE run = ? AND ticket > ? AND ticket < ? AND +open ORDER BY +seq';
    const seqs =
      scope === ''
        ? this.db.all<{ seq: number }>(sql, this.run)
        : this.db.all<{ seq: number }>(below, this.run, scope, `${scope}\u{10ffff}`);
    return seqs.map(({ seq }) => this.event(seq) as Ask | OpenSleep);
  }

  /** Those of the open waits that a person or a host agent can answer. */
  openAsks(scope = ''): Ask[] {
    return this.openWaits(scope).filter((wait) => isAnswerable(wait));
  }

  /** In a scope or below it. As in `openWaits`, a child's are found by their tickets. */
  hasOpenGate(scope: string): boolean {
    if (scope === '') return this.db.get(`SELECT 1 FROM ${OPEN_GATES} AND run = ? LIMIT 1`, this.run) !== undefined;
    const sql = `SELECT 1 FROM asks CROSS JOIN events USING (run, seq)
      WHERE run = ? AND ticket > ? AND ticket < ? AND +open AND ${IS_GATE} LIMIT 1`;
    return this.db.get(sql, this.run, scope, `${scope}\u{10ffff}`) !== undefined;
  }

  /** Whether a signal with this id has come. It reads the whole journal. */
  hasSignal(id: string): boolean {
    const events = this.select('node IS NULL');
    const own = events.slice(events.findLastIndex(({ type }) => type === 'run.forked') + 1);
    return own.some((event) => event.type === 'signal.received' && event.id === id);
  }

  /** `digest` is that of the answer which was accepted, if one was. */
  ask(ticket: string): { open: boolean; digest: string | null; event: Ask } | undefined {
    const sql = 'SELECT open, seq, digest FROM asks WHERE run = ? AND ticket = ?';
    const row = this.db.get<{ open: number; seq: number; digest: string | null }>(sql, this.run, ticket);
    const event = row && (this.event(row.seq) as Ask | OpenSleep);
    return row && event && event.type !== 'wait.opened'
      ? { open: row.open === 1, digest: row.digest, event }
      : undefined;
  }

  /** Takes the one answer that an open question gets. False if it is no longer the question that was read. */
  accept({ ticket, seq }: Ask, digest: string): boolean {
    const sql = 'UPDATE asks SET open = 0, digest = ? WHERE run = ? AND ticket = ? AND seq = ? AND open';
    return this.db.run(sql, digest, this.run, ticket, seq).changes === 1;
  }
}
