// A new index would have git read every file, so the one that checkpoints use starts as a copy of the user's.
import type { Stats } from 'node:fs';
import { Disk, SUBMODULE } from './disk.ts';
import { asInput, entriesOf, type Repository } from './repository.ts';
import type { IndexEntry } from './their-index.ts';

const FILTERED = ':(exclude,attr:!filter !working-tree-encoding)';

/**
 * Makes git read again each file whose entry may not be its bytes: one that was converted on its way in, as line
 * endings and LFS files are, or that git was told to overlook. Gives the paths that a sparse checkout hides.
 */
export async function distrustConverted(
  repository: Repository,
  index: string,
  entries: IndexEntry[],
  seen: (path: string, found: Stats) => void,
): Promise<string[]> {
  const input = entries.map(({ id }) => `${id}\n`).join('');
  const asked = Promise.all([
    repository.git(['cat-file', '--buffer', '--batch-check=%(objectsize)'], { input }),
    repository.theirs(['ls-files', '-z', '--', '.', FILTERED]),
  ]);
  const disk = new Disk(repository);
  const sizes: (number | undefined)[] = [];
  try {
    for (const [at, { path }] of entries.entries()) {
      // Lets the input above flow to git meanwhile.
      if (at % 1000 === 0) await new Promise(setImmediate);
      const found = disk.stat(path);
      if (found) seen(path, found);
      sizes.push(found?.size);
    }
  } finally {
    await asked;
  }
  const [stored, filtered] = await asked;
  const storedSizes = stored.split('\n');
  const converted = new Set(entriesOf(filtered));
  const hidden: string[] = [];
  const doubtful = entries.filter(({ path, tag, mode }, at) => {
    if (tag.toUpperCase() === 'S' && sizes[at] === undefined) return !hidden.push(path);
    if (tag !== 'H') return true;
    // `git add -N` makes an entry that looks like an empty file's, and that no tree would get.
    return mode !== SUBMODULE && (converted.has(path) || !sizes[at] || sizes[at] !== Number(storedSizes[at]));
  });
  await distrust(repository, index, doubtful);
  return hidden;
}

/** An entry that is written anew has no flags and no times. */
export async function distrust(repository: Repository, index: string, entries: IndexEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const input = asInput(entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
  await repository.git(['update-index', '-z', '--index-info'], { index, input });
}
