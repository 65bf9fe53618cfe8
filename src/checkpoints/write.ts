// The one place that changes a working tree's files. It replaces only what a checkpoint holds, and can be repeated.
import {
  accessSync,
  chmodSync,
  constants,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { writing } from '../workspace/files.ts';
import { foldersOf } from './checkpoint.ts';
import { type Change, indexWith } from './diff.ts';
import { Disk, type Entry, EXECUTABLE, LINK, SUBMODULE, usualPermissions } from './disk.ts';
import { type Repository, shown } from './repository.ts';

/** A rename cannot cross file systems, so new files wait in the working tree, in a folder that ignores itself. */
const WAITING = '.tramline-incoming';

const isFile = (entry: Entry | undefined): entry is Entry => entry !== undefined && entry.mode !== SUBMODULE;

/** The paths where making the changes would destroy something that they do not expect. */
export function obstaclesTo(repository: Repository, changes: Change[]): string[] {
  const disk = new Disk(repository);
  const leaving = new Set(
    changes.filter(({ path, from, to }) => !isFile(to) && disk.holds(path, from)).map(({ path }) => path),
  );
  const empties = (folder: string): boolean =>
    readdirSync(repository.file(folder), 'latin1').every((name) => {
      const path = `${folder}/${name}`;
      return leaving.has(path) || (disk.stat(path)?.isDirectory() && empties(path));
    });
  const isBlocked = ({ path, from, to }: Change): boolean => {
    const isInTheWay = (folder: string): boolean => disk.stat(folder)?.isDirectory() === false && !leaving.has(folder);
    if (to && foldersOf(path).some(isInTheWay)) return true;
    const found = disk.stat(path);
    if (found?.isDirectory()) return isFile(to) && !empties(path);
    return found !== undefined && !leaving.has(path) && !disk.holds(path, from) && !disk.holds(path, to);
  };
  return changes.filter(isBlocked).map(({ path }) => path);
}

/** A folder that cannot be written to would stop a move half way. */
function requireWritable(repository: Repository, changes: Change[]): void {
  const disk = new Disk(repository);
  const nearest = changes.map(
    ({ path }) => foldersOf(path).findLast((folder) => disk.stat(folder)?.isDirectory()) ?? '',
  );
  for (const folder of new Set(nearest)) {
    writing(shown(`${folder}/`), 'No file was changed.', () => accessSync(repository.file(folder), constants.W_OK));
  }
}

export function clearWaiting(repository: Repository): void {
  // The file that hides the folder goes last.
  for (const path of [join(WAITING, 'files'), WAITING]) {
    if (new Disk(repository).stat(path))
      rmSync(join(repository.root, path), { recursive: true, force: true, maxRetries: 5 });
  }
}

/** The slow part, and the one that can fill the disk. It changes none of the tree's files. */
export async function prepareFiles(repository: Repository, changes: Change[]): Promise<void> {
  requireWritable(repository, changes);
  clearWaiting(repository);
  const incoming = changes.filter(({ to }) => isFile(to));
  if (incoming.length === 0) return;
  mkdirSync(join(repository.root, WAITING), { mode: 0o700 });
  writeFileSync(join(repository.root, WAITING, '.gitignore'), '*\n');
  const index = await indexWith(repository, incoming);
  await repository.git(['checkout-index', '--all', `--prefix=${WAITING}/files/`], { index });
  for (const { path, to } of incoming) {
    if (!to || to.mode === LINK) continue;
    chmodSync(
      repository.file(`${WAITING}/files/${path}`),
      to.permissions ?? usualPermissions(repository, to.mode === EXECUTABLE),
    );
  }
}

function removeEmptyFolders(repository: Repository, folder: string): void {
  for (const name of readdirSync(repository.file(folder), 'latin1'))
    removeEmptyFolders(repository, `${folder}/${name}`);
  rmdirSync(repository.file(folder));
}

/** Puts prepared files in place, each by one rename. The changes must have no obstacles. */
export function placeFiles(repository: Repository, changes: Change[]): void {
  const before = new Disk(repository);
  const leaving = changes.filter(({ to }) => !isFile(to));
  for (const { path } of leaving) if (before.stat(path)?.isDirectory() === false) unlinkSync(repository.file(path));
  const emptied = new Set(leaving.flatMap(({ path, to }) => (to ? [] : foldersOf(`${path}/`))));
  for (const { path, to } of changes) {
    if (!to) continue;
    const folder = to.mode === SUBMODULE ? path : foldersOf(path).at(-1);
    if (folder) mkdirSync(repository.file(folder), { recursive: true });
    if (to.mode === SUBMODULE) continue;
    if (new Disk(repository).stat(path)?.isDirectory()) removeEmptyFolders(repository, path);
    renameSync(repository.file(`${WAITING}/files/${path}`), repository.file(path));
  }
  const after = new Disk(repository);
  for (const folder of [...emptied].sort().reverse()) {
    const file = repository.file(folder);
    if (after.stat(folder)?.isDirectory() && readdirSync(file).length === 0) rmdirSync(file);
  }
}
