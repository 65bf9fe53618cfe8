// API tokens, signed-in browsers and sign-in links. Only their hashes are stored, in a database of their own:
// on Temporal the runs' database is a mirror that may be deleted at any time.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal.ts';
import { enclosingRuns } from '../runtime/context.ts';
import { Database, type Schema } from '../store/database.ts';
import { digestOf } from '../workspace/files.ts';
import { prepareHome } from '../workspace/home.ts';
import type { Place } from '../workspace/types.ts';

export const BROWSER_LIFE_MS = 30 * 86_400_000;
const LINK_LIFE_MS = 10 * 60_000;
/** Each write waits for the disk, so a use is noted at most this often. */
const NOTE_USE_MS = 3_600_000;
/** What an answer records for the token that `serve` prints. */
export const SERVER_TOKEN_NAME = 'serve';

/** A `link` has not been opened yet. Opening it makes a `browser` of the same name. */
type Kind = 'token' | 'browser' | 'link';

export interface Credential {
  name: string;
  kind: Kind;
  createdAt: string;
  expiresAt: string | null;
  /** To the hour. */
  lastUsedAt: string | null;
}

export interface Issued extends Credential {
  secret: string;
}

interface Row {
  name: string;
  kind: Kind;
  created: number;
  expires: number | null;
  used: number | null;
}

const LIVES: Record<Kind, number | null> = { token: null, browser: BROWSER_LIFE_MS, link: LINK_LIFE_MS };
const IS_CURRENT = '(expires IS NULL OR expires > ?)';

const SCHEMA: Schema = {
  version: 1,
  migrate: (db) =>
    db.exec(`CREATE TABLE IF NOT EXISTS credentials (
      name TEXT PRIMARY KEY COLLATE NOCASE, hash TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
      created INTEGER NOT NULL, expires INTEGER, used INTEGER
    )`),
};

const isoOrNull = (at: number | null): string | null => (at === null ? null : new Date(at).toISOString());

function shown({ name, kind, created, expires, used }: Row): Credential {
  const createdAt = new Date(created).toISOString();
  return { name, kind, createdAt, expiresAt: isoOrNull(expires), lastUsedAt: isoOrNull(used) };
}

function checkName(name: string): void {
  if (name.toLowerCase() === SERVER_TOKEN_NAME)
    throw new Refusal('usage', `"${name}" is the name of the token that tramline serve prints. Choose another.`);
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._@'-]{0,63}$/u.test(name))
    throw new Refusal(
      'usage',
      "A name starts with a letter or a digit, and has at most 64 letters, digits, spaces and . _ @ ' -",
    );
}

export function isStartedByRun({ env }: Place): boolean {
  return enclosingRuns(env).length > 0;
}

/** `what` completes "it cannot". */
export function refuseIfStartedByRun({ env }: Place, what: string): void {
  const run = enclosingRuns(env).at(-1);
  if (run) throw new Refusal('forbidden', `This process was started by the run ${run}, so it cannot ${what}.`);
}

export class Credentials {
  private readonly place: Place;
  private opened?: Database;

  constructor(place: Place) {
    this.place = place;
  }

  private get db(): Database {
    if (!this.opened) prepareHome(this.place);
    this.opened ??= new Database(join(this.place.home, 'access.db'), SCHEMA);
    return this.opened;
  }

  issue(kind: Kind, name = `browser-${randomBytes(3).toString('hex')}`): Issued {
    refuseIfStartedByRun(this.place, 'make a token or sign a browser in');
    checkName(name);
    const { db } = this;
    const now = Date.now();
    const life = LIVES[kind];
    const row: Row = { name, kind, created: now, expires: life && now + life, used: null };
    const secret = randomBytes(32).toString('hex');
    db.transaction(() => {
      // Asking again for a link replaces one that was never opened.
      db.run("DELETE FROM credentials WHERE expires <= ? OR (name = ? AND kind = 'link')", now, name);
      const sql = 'INSERT OR IGNORE INTO credentials VALUES (?, ?, ?, ?, ?, NULL)';
      // A secret has 256 random bits, so a fast hash with no salt gives nothing away.
      if (db.run(sql, name, digestOf(secret), kind, now, row.expires).changes === 0)
        throw new Refusal('conflict', `The name "${name}" is taken. Choose another, or revoke that one first.`);
    });
    return { ...shown(row), secret };
  }

  /** Trades a link's secret for a browser's, once. */
  redeem(secret: string): Issued | undefined {
    return this.db.transaction(() => {
      const link = this.find('link', secret);
      return link && this.issue('browser', link.name);
    });
  }

  /** The name of the token or browser that has this secret, unless it is revoked or has expired. */
  nameOf(kind: 'token' | 'browser', secret: string): string | undefined {
    const row = this.find(kind, secret);
    if (row && Date.now() - (row.used ?? 0) > NOTE_USE_MS) {
      try {
        this.db.run('UPDATE credentials SET used = ? WHERE name = ?', Date.now(), row.name);
      } catch {
        // A full disk must not lock out the person who could prune it.
      }
    }
    return row?.name;
  }

  private find(kind: Kind, secret: string): Row | undefined {
    const sql = `SELECT * FROM credentials WHERE hash = ? AND kind = ? AND ${IS_CURRENT}`;
    return this.db.get<Row>(sql, digestOf(secret), kind, Date.now());
  }

  /** Oldest first. */
  list(): Credential[] {
    return this.db.all<Row>(`SELECT * FROM credentials WHERE ${IS_CURRENT} ORDER BY rowid`, Date.now()).map(shown);
  }

  revoke(name: string): Credential {
    refuseIfStartedByRun(this.place, 'revoke a token or sign a browser out');
    const row = this.db.get<Row>('DELETE FROM credentials WHERE name = ? RETURNING *', name);
    if (row) return shown(row);
    throw new Refusal('not-found', `No token or browser is named "${name}". List them with: tramline token list`);
  }

  close(): void {
    this.opened?.close();
    this.opened = undefined;
  }
}

export function withCredentials<Result>(place: Place, use: (credentials: Credentials) => Result): Result {
  const credentials = new Credentials(place);
  try {
    return use(credentials);
  } finally {
    credentials.close();
  }
}
