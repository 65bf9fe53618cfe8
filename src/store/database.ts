import { messageOf, Refusal } from '../errors/refusal.ts';
import { type Connection, driver, type Parameter, type Statement } from './driver.ts';

/** The format that this release writes, and how a file of an earlier one is brought to it. */
export interface Schema {
  version: number;
  migrate(db: Database, from: number): void;
}

const BUSY_TIMEOUT_MS = 60_000;
const BUSY = 5;

/** The addon's `all` throws SQLite's words for an error without its code. */
const CODES = new Map([
  ['database is locked', BUSY],
  ['disk I/O error', 10],
  ['database disk image is malformed', 11],
  ['database or disk is full', 13],
  ['file is not a database', 26],
]);

function sqliteCode(error: unknown): number | undefined {
  const code = error instanceof Error && 'errcode' in error ? error.errcode : undefined;
  return typeof code === 'number' ? code & 0xff : CODES.get(messageOf(error));
}

const NO_ROOM =
  'could not be written. Check that its disk has room, then resume the run. Nothing that was committed is lost';
const NO_ACCESS = 'cannot be opened for writing. Check the permissions of the home, or set TRAMLINE_HOME to another';
const DAMAGED = 'is damaged. Restore it from a backup, or move it aside to start with no history';
const TROUBLE: Record<number, string> = {
  [BUSY]: 'has been locked by another process for a minute. Continue or end any tramline process that is suspended',
  8: NO_ACCESS,
  10: NO_ROOM,
  11: DAMAGED,
  13: NO_ROOM,
  14: NO_ACCESS,
  26: DAMAGED,
};

export function isNoRoom(error: unknown): boolean {
  return error instanceof Refusal && error.message.includes(NO_ROOM);
}

/** The home's SQLite file. Every commit is on disk before it returns. */
export class Database {
  readonly file: string;
  private readonly schema: Schema;
  private readonly connection: Connection;
  private readonly statements = new Map<string, Statement>();
  private inTransaction = false;

  constructor(file: string, schema: Schema) {
    this.schema = schema;
    this.file = file;
    this.connection = this.guard(() => new (driver().DatabaseSync)(file));
    try {
      this.guard(() => this.prepareFile());
    } catch (error) {
      this.connection.close();
      throw error;
    }
  }

  private version(): number {
    const version = this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
    if (version <= this.schema.version) return version;
    const formats = `its format is ${version}, and this release reads up to ${this.schema.version}`;
    throw new Refusal(
      'failed',
      `${this.file} was written by a newer Tramline: ${formats}. Upgrade Tramline. The file is untouched.`,
    );
  }

  private prepareFile(): void {
    // On macOS an fsync reaches only the drive's cache. Elsewhere `fullfsync` does nothing.
    this.connection.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON`);
    if (this.version() === this.schema.version) return;
    this.enterWalMode();
    this.transaction(() => {
      this.schema.migrate(this, this.version());
      this.connection.exec(`PRAGMA user_version = ${this.schema.version}`);
    });
  }

  /** Changing the journal mode ignores the busy timeout, so processes that open a new home together must retry. */
  private enterWalMode(): void {
    for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
      try {
        this.connection.exec('PRAGMA journal_mode = WAL');
        return;
      } catch (error) {
        if (sqliteCode(error) !== BUSY || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5 + Math.random() * 20);
      }
    }
  }

  private guard<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      const trouble = TROUBLE[sqliteCode(error) ?? 0];
      throw trouble ? new Refusal('failed', `The database ${this.file} ${trouble}. (${messageOf(error)})`) : error;
    }
  }

  private statement(sql: string): Statement {
    const statement = this.statements.get(sql) ?? this.connection.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  /** For several statements, with no parameters. */
  exec(sql: string): void {
    this.guard(() => this.connection.exec(sql));
  }

  run(sql: string, ...parameters: Parameter[]): ReturnType<Statement['run']> {
    return this.guard(() => this.statement(sql).run(...parameters));
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.all<Row>(sql, ...parameters)[0];
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.guard(() => this.statement(sql).all(...parameters)) as Row[];
  }

  /** SQLite keeps no checksums, so damage inside a column shows only when it is read. */
  parse<Data>(column: string): Data {
    try {
      return JSON.parse(column);
    } catch {
      throw new Refusal('failed', `The database ${this.file} ${DAMAGED}. (A row is not JSON.)`);
    }
  }

  /** A `DEFERRED` transaction gives several reads one consistent view. Inside another, it is part of that one. */
  transaction<Result>(work: () => Result, mode: 'IMMEDIATE' | 'DEFERRED' = 'IMMEDIATE'): Result {
    if (this.inTransaction) return work();
    this.run(`BEGIN ${mode}`);
    this.inTransaction = true;
    try {
      const result = work();
      this.run('COMMIT');
      return result;
    } catch (error) {
      try {
        this.connection.exec('ROLLBACK');
      } catch {
        // SQLite has rolled back by itself, as it does on a full disk.
      }
      throw error;
    } finally {
      this.inTransaction = false;
    }
  }

  close(): void {
    this.connection.close();
  }
}
