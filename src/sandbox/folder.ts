// A sandbox's working files, in Tramline's home. Each folder is named after its process, so that a dead one's can be found.
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, constants, fstatSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isRunning } from '../checkpoints/repository.ts';
import { realPath } from '../workspace/files.ts';

export function newName(): string {
  return `tramline-${process.pid}-${randomBytes(4).toString('hex')}`;
}

export function isAbandoned(name: string): boolean {
  const pid = /^tramline-(\d+)-[\da-f]{8}$/.exec(name)?.[1];
  return pid !== undefined && !isRunning(Number(pid));
}

export function makeFolder(home: string): string {
  const folder = join(realPath(home), 'sandbox', newName());
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export function abandonedFolders(home: string): string[] {
  const parent = join(home, 'sandbox');
  return readdirSync(parent).flatMap((name) => (isAbandoned(name) ? join(parent, name) : []));
}

export function removeFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // A node may leave folders that their owner cannot write to, as Go does.
    spawnSync('/bin/chmod', ['-R', 'u+rwx', folder]);
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A file that a node may have replaced with a link, or with a pipe that would never be written to. */
export function readPlainFile(path: string, limit = Number.POSITIVE_INFINITY): Buffer | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stat = fstatSync(fd);
    return stat.isFile() && stat.size <= limit ? readFileSync(fd) : undefined;
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
