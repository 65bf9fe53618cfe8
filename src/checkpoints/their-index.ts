// The index that the user and the nodes work with. It is read through a copy, so its lock is never wanted.
import { copyFileSync, existsSync, lstatSync, readdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, type Repository } from './repository.ts';

export interface IndexEntry {
  path: string;
  /** As `git ls-files -v` has it: `H` is an ordinary file, `S` one outside a sparse checkout, `M` a conflict. */
  tag: string;
  mode: string;
  id: string;
}

/** Changes whenever the file does. */
export function stampOf(file: string): string {
  const found = lstatSync(file, { throwIfNoEntry: false });
  return found ? `${found.ino} ${found.size} ${found.ctimeMs}` : '';
}

/** A split index names a second file, which git looks for in the git folder that it is using. */
export function linkSharedIndexes({ gitDir, folder }: Repository): void {
  for (const name of readdirSync(gitDir)) {
    if (!name.startsWith('sharedindex.') || existsSync(join(folder, name))) continue;
    symlinkSync(join(gitDir, name), join(folder, name));
  }
}

export function copyTheirIndex(repository: Repository, copy: string): void {
  const theirs = join(repository.gitDir, 'index');
  const found = lstatSync(theirs, { throwIfNoEntry: false });
  rmSync(copy, { force: true });
  if (!found?.isFile()) return;
  copyFileSync(theirs, copy);
  // Git distrusts an entry that is as new as the index, so the copy must not look newer.
  const seconds = Math.floor(found.mtimeMs / 1000);
  utimesSync(copy, seconds, seconds);
  linkSharedIndexes(repository);
}

export async function listIndex(repository: Repository, index: string): Promise<IndexEntry[]> {
  return entriesOf(await repository.git(['ls-files', '-z', '-v', '--stage'], { index })).map((line) => {
    const tab = line.indexOf('\t');
    return { path: line.slice(tab + 1), tag: line.charAt(0), mode: line.slice(2, 8), id: line.slice(9, tab - 2) };
  });
}
