// Brings changes that were made elsewhere into a working tree, by a three-way merge.
import { Refusal } from '../errors/refusal.ts';
import { type Checkpoint, commitTree } from './checkpoint.ts';
import { type Change, changesBetween, entriesIn, reversed, treeWith } from './diff.ts';
import { SUBMODULE, sameContent } from './disk.ts';
import { Conflict } from './move.ts';
import { entriesOf, type Repository } from './repository.ts';

/** Changes, and the tree that they were made to. */
export interface Contribution {
  base: string;
  changes: Change[];
  /** Words the conflict, given the names of the files. */
  say(names: string): string;
}

async function mergeTrees(repository: Repository, ours: string, { base, changes, say }: Contribution): Promise<string> {
  const [start, theirs] = await Promise.all([
    treeWith(repository, reversed(changes), base),
    treeWith(repository, changes, base),
  ]);
  if (start === ours) return theirs;
  // Before version 2.40, git finds the base of a merge only through commits.
  const parent = await commitTree(repository, start, [], 'base');
  const sides = await Promise.all([
    commitTree(repository, ours, [parent], 'ours'),
    commitTree(repository, theirs, [parent], 'theirs'),
  ]);
  const args = [
    '-c',
    'merge.directoryRenames=false',
    'merge-tree',
    '--write-tree',
    '-z',
    '--name-only',
    '--no-messages',
  ];
  const output = await repository.git([...args, ...sides], { accept: 1 }).catch((error: Error) => {
    throw /usage:|unknown rev/.test(error.message) ? new Refusal('failed', 'Merging needs git 2.38 or later.') : error;
  });
  const [tree = '', ...conflicts] = entriesOf(output);
  // Git moves a file that is in a folder's way to a name that ends with its side's commit.
  if (conflicts.length > 0)
    throw new Conflict(
      conflicts.map((path) => path.replace(/~[0-9a-f]{40,}$/, '')),
      say,
    );
  return tree;
}

/** What the contributions, in order, come to in the files of `now`. Throws a `Conflict` at the first that has one. */
export async function planMerge(
  repository: Repository,
  now: Checkpoint,
  contributions: Contribution[],
): Promise<Change[]> {
  let files = now.files;
  const modes = new Map(Object.entries(now.modes));
  for (const contribution of contributions) {
    if (contribution.changes.length === 0) continue;
    files = await mergeTrees(repository, files, contribution);
    for (const { path, from, to } of contribution.changes) {
      if (to?.mode === SUBMODULE || (from?.permissions === to?.permissions && from?.mode === to?.mode)) continue;
      if (to?.permissions === undefined) modes.delete(path);
      else modes.set(path, to.permissions);
    }
  }
  return changesBetween(repository, now, { files, modes: Object.fromEntries(modes) });
}

/** The file as it would have been at first, had the edit from `left` to `found` been made to it then. */
async function withEdit(repository: Repository, first: Change, found: Change['from']): Promise<Change['from']> {
  const { path, from, to: left } = first;
  const ours = await treeWith(repository, [{ path, to: from }]);
  const contribution = { base: ours, changes: [{ path, from: left, to: found }], say: String };
  try {
    return (await entriesIn(repository, { files: await mergeTrees(repository, ours, contribution) })).get(path);
  } catch (error) {
    if (error instanceof Conflict) return from;
    throw error;
  }
}

/** Lists of changes as one. What somebody else did to a file between two of them is left out, unless it is to the same lines. */
export async function withoutOthers(repository: Repository, lists: Change[][]): Promise<Change[]> {
  const all = new Map<string, Change>();
  for (const { path, from, to } of lists.flat()) {
    const earlier = all.get(path);
    const first = !earlier
      ? from
      : sameContent(earlier.to, from)
        ? earlier.from
        : await withEdit(repository, earlier, from);
    all.set(path, { path, from: first, to });
  }
  return [...all.values()];
}
