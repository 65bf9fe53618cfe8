import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';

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
const require = createRequire(import.meta.filename);

/** The package's own search for its binary takes a tenth of a short command's time, so the usual one is tried first. */
function addon(): Driver {
  const binary = require.resolve
    .paths(ADDON)
    ?.map((folder) => `${folder}/${BINARY}`)
    .find(existsSync);
  try {
    return require(binary ?? ADDON);
  } catch {
    // On musl, or where it was built from source.
    return require(ADDON);
  }
}

/** Node's own SQLite where it has one without the WAL race that 3.51.3 mended, and an addon with the same API elsewhere. */
export function driver(): Driver {
  const [major = 0, minor = 0, patch = 0] = (process.versions.sqlite ?? '').split('.').map(Number);
  if (major * 1e6 + minor * 1e3 + patch < 3_051_003) return addon();
  // Loading it warns that it is experimental, which is nothing that a user can act on.
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    return require('node:sqlite');
  } finally {
    process.emitWarning = emitWarning;
  }
}
