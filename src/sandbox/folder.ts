// A sandbox's working files, in Tramline's home. Each folder is named after its process, so that a dead one's can be found.
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, constants, fstatSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isRunning } from '../checkpoints/repository.ts';
import { realPath } from '../workspace/files.ts';
import { entriesOf } from '../workspace/layers.ts';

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
  return entriesOf(parent).flatMap(({ name }) => (isAbandoned(name) ? join(parent, name) : []));
}

export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(() => {
    // A node may leave folders that their owner cannot write to, as Go does.
    spawnSync('/bin/chmod', ['-R', 'u+rwx', folder]);
    return remove();
  });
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
