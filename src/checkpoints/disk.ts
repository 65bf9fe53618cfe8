// Looks at a working tree's files without following a link.
import { createHash } from 'node:crypto';
import { closeSync, constants, lstatSync, openSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { codeOf } from '../errors/refusal.ts';
import type { Repository } from './repository.ts';

export const SUBMODULE = '160000';
export const LINK = '120000';
export const EXECUTABLE = '100755';

/** A file as a tree has it. */
export interface Entry {
  mode: string;
  id: string;
  /** Set if the file has other permissions than git would give it. */
  permissions?: number;
}

export function sameContent(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return sameContent(a, b) && a?.permissions === b?.permissions;
}

export function usualPermissions({ permissions }: Repository, isExecutable: boolean): number {
  return isExecutable ? permissions : permissions & 0o666;
}

export function unusualPermissions(repository: Repository, found: Stats | undefined): number | undefined {
  if (!found?.isFile()) return undefined;
  const permissions = found.mode & 0o777;
  return permissions === usualPermissions(repository, (permissions & 0o100) !== 0) ? undefined : permissions;
}

/** A node may swap a file for a link or a pipe between a look at it and the read. */
export function readPlainFile(file: Buffer): Buffer {
  const opened = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(opened);
  } finally {
    closeSync(opened);
  }
}

/** It remembers which folders are there, so make a new one after changing any. */
export class Disk {
  private readonly repository: Repository;
  private readonly folders = new Map<string, boolean>([['', true]]);

  constructor(repository: Repository) {
    this.repository = repository;
  }

  private isFolder(path: string): boolean {
    let known = this.folders.get(path);
    if (known === undefined) {
      known = this.stat(path)?.isDirectory() === true;
      this.folders.set(path, known);
    }
    return known;
  }

  /** A path that leads through a link is not there. */
  stat(path: string): Stats | undefined {
    if (!this.isFolder(path.slice(0, Math.max(0, path.lastIndexOf('/'))))) return undefined;
    const { repository } = this;
    // Most names are ASCII, and a buffer for each would double the time that a large tree takes.
    const file = /[\x80-\xff]/.test(path) ? repository.file(path) : `${repository.root}/${path}`;
    try {
      return lstatSync(file, { throwIfNoEntry: false });
    } catch (error) {
      if (codeOf(error) === 'EACCES') return undefined;
      throw error;
    }
  }

  /** Whether the file or link at a path has an entry's content. */
  holds(path: string, entry: Entry | undefined): boolean {
    const found = this.stat(path);
    if (!entry || !found || !(entry.mode === LINK ? found.isSymbolicLink() : found.isFile())) return false;
    const file = this.repository.file(path);
    const bytes = entry.mode === LINK ? readlinkSync(file, 'buffer') : readPlainFile(file);
    return createHash(this.repository.hash).update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === entry.id;
  }
}
