import {
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { codeOf, messageOf, Refusal } from '../errors/refusal.ts';

const MAX_FILE_BYTES = 10 * 1024 * 1024;
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Follows links. Undefined for whatever cannot be reached, such as a dangling link or a path through a file. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function realPath(path: string): string {
  return statOf(path) ? realpathSync.native(path) : path;
}

export function isInside(folder: string, path: string): boolean {
  return path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The folder itself, then each one above it. */
export function* upward(folder: string): Generator<string> {
  for (let at = folder; ; at = dirname(at)) {
    yield at;
    if (at === dirname(at)) return;
  }
}

/** A file's text without its BOM. The refusal for a file that cannot be read carries a diagnostic. */
export function readText(file: string): string {
  const refuse = (code: string, message: string): Refusal =>
    new Refusal('invalid', `${file}: ${message}`, [{ severity: 'error', code, message, file, line: 1, column: 1 }]);
  if ((statOf(file)?.size ?? 0) > MAX_FILE_BYTES) {
    throw refuse('limit', 'The file is larger than the limit of 10 MiB. Split it into smaller ones.');
  }
  try {
    return utf8.decode(readFileSync(file));
  } catch (error) {
    throw codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA'
      ? refuse('encoding', 'The file is not UTF-8 text. Save it again with the encoding UTF-8.')
      : refuse('unreadable', `The file cannot be read (${messageOf(error)}).`);
  }
}

/** Readers see the old contents or the new, never a part. A link is written through, and the mode is kept. */
export function writeWhole(path: string, contents: string | Uint8Array): void {
  const file = realPath(path);
  mkdirSync(dirname(file), { recursive: true });
  const partial = join(dirname(file), `.${basename(file)}.${process.pid}-${Math.random().toString(36).slice(2)}`);
  try {
    writeFileSync(partial, contents, { mode: statOf(file)?.mode });
    renameSync(partial, file);
  } catch (error) {
    rmSync(partial, { force: true });
    throw error;
  }
}

/** Turns a system error of `write`, such as a full or read-only disk, into a refusal. */
export function writing<Result>(what: string, advice: string, write: () => Result): Result {
  try {
    return write();
  } catch (error) {
    if (error instanceof Refusal || !codeOf(error)) throw error;
    throw new Refusal('failed', `Cannot write to ${what} (${messageOf(error)}). ${advice}`);
  }
}

/** It stays the same when the folder is renamed or moved within its disk. Inode numbers alone are used again. */
export function folderIdOf(folder: string): string {
  const found = statOf(folder);
  return `${found?.ino} ${found?.birthtimeMs}`;
}

/** Arbitrary text as a part of a file's or a branch's name. It may come out empty. */
export function slugOf(text: string): string {
  return (text.match(/[\p{L}\p{N}_]+/gu) ?? []).join('-').slice(0, 60);
}

export function digestOf(contents: string | Uint8Array): string {
  // Loaded here because most starts need no digest.
  return process.getBuiltinModule('node:crypto').hash('sha256', contents);
}
