// Where the settings files that a sandboxed node made are put aside, in a folder for each node.
import { join } from 'node:path';
import { statOf } from '../workspace/files.ts';
import { entriesOf } from '../workspace/layers.ts';
import { removeFolder } from './folder.ts';

export const undoneFolder = (home: string): string => join(home, 'undone');

/** Deletes the folders that were made by `cutoff`, and gives their paths. */
export async function pruneUndone(home: string, cutoff: number, dryRun?: boolean): Promise<string[]> {
  const all = entriesOf(undoneFolder(home)).map(({ name }) => join(undoneFolder(home), name));
  const old = all.filter((folder) => (statOf(folder)?.mtimeMs ?? Number.POSITIVE_INFINITY) <= cutoff);
  for (const folder of dryRun ? [] : old) await removeFolder(folder);
  return old;
}
