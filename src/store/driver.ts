import { loadAddon } from '../process/addon.ts';

export type Parameter = string | number | null;

export interface Statement {
  run(...parameters: Parameter[]): { changes: number; lastInsertRowid: number };
  get(...parameters: Parameter[]): unknown;
  all(...parameters: Parameter[]): unknown[];
}

export interface Connection {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

interface Driver {
  DatabaseSync: new (file: string) => Connection;
}

const ADDON = '@photostructure/sqlite';
const BINARY = `${ADDON}/prebuilds/${process.platform}-${process.arch}/@photostructure+sqlite.glibc.node`;

let known: Driver | undefined;

/** Node's own SQLite where it has one without the WAL race that 3.51.3 mended, and an addon with the same API elsewhere. */
export function driver(): Driver {
  const [major = 0, minor = 0, patch = 0] = (process.versions.sqlite ?? '').split('.').map(Number);
  if (major * 1e6 + minor * 1e3 + patch < 3_051_003) {
    known ??= loadAddon<Driver>(ADDON, BINARY);
    return known;
  }
  // Loading it warns that it is experimental, which is nothing that a user can act on.
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    return process.getBuiltinModule('node:sqlite') as unknown as Driver;
  } finally {
    process.emitWarning = emitWarning;
  }
}
